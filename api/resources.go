package api

// A Resource names a ConfigMap or Secret in the operand's namespace.
type Resource struct {
	Name string
	// Optional lets the object be absent.
	Optional bool
}

// Inputs lists ConfigMaps and Secrets that go to a node together.
type Inputs struct {
	ConfigMaps []Resource
	Secrets    []Resource
}
