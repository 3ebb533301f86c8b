package api

// Delimited tokens. They are replaced in a StaticPodSet's template, and in each ConfigMap with AnnotationTokens.
const (
	// TokenPrefix starts each of them. Any other text that it starts is an error.
	TokenPrefix   = "$(keelson."
	TokenNodeName = TokenPrefix + "nodeName)"
	TokenNodeIP   = TokenPrefix + "nodeIP)"
	TokenRevision = TokenPrefix + "revision)"
)

// OperatorImage, as the image in a startup monitor's manifest, stands for the
// installer's own. So a new operator makes no new revision.
const OperatorImage = "keelson.dev/operator-image"
