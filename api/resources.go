package api

// A Resource names a ConfigMap or Secret in the operand's namespace.
type Resource struct {
	Name string `json:"name"`
	// Optional lets the object be absent.
	Optional bool `json:"optional,omitempty"`
}

// Inputs lists ConfigMaps and Secrets that go to a node together.
type Inputs struct {
	ConfigMaps []Resource `json:"configMaps,omitempty"`
	Secrets    []Resource `json:"secrets,omitempty"`
}
