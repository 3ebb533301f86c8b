package api

// Limits. Past one, the operator refuses and names it; what runs is left running.
const (
	// MaxInputs bounds the ConfigMaps and Secrets of one revision.
	MaxInputs = 500
	// MaxRevisionBytes bounds their data together.
	MaxRevisionBytes = 128 << 20
	// MaxNodes bounds one operand's nodes, whose entries must fit one API object.
	MaxNodes = 1000
	// MaxSets bounds the StaticPodSets of a cluster.
	MaxSets = 200
)
