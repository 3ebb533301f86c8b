package api

import "strings"

// Keys of the ConfigMap that stands for a revision. The first two are library-go's.
const (
	keyRevision     = "revision"
	keyReason       = "reason"
	keyInputs       = "inputs"
	keyLastGood     = "lastGood"
	keyAfterFailure = "afterFailure"
)

// A RevisionRecord is what a revision's own ConfigMap says of it.
type RevisionRecord struct {
	Number int32
	// Reason names what changed, and shows none of it.
	Reason string
	// Inputs is empty where the writer did not list them. The copies then name the ConfigMap as their owner.
	Inputs Inputs
	// LastGood is the revision that most nodes had been confirmed on when this one was made, or 0.
	LastGood int32
	// AfterFailure says that the pod of the revision before this one had failed on a node.
	AfterFailure bool
}

// Data returns the ConfigMap's data.
func (r RevisionRecord) Data() map[string]string {
	data := map[string]string{keyRevision: FormatRevision(r.Number), keyReason: r.Reason, keyInputs: encodeInputs(r.Inputs)}
	if r.LastGood != 0 {
		data[keyLastGood] = FormatRevision(r.LastGood)
	}
	if r.AfterFailure {
		data[keyAfterFailure] = "true"
	}
	return data
}

// DecodeRevisionRecord is the inverse of Data. What is missing or damaged stays zero.
func DecodeRevisionRecord(data map[string]string) RevisionRecord {
	record := RevisionRecord{Reason: strings.TrimSpace(data[keyReason]), AfterFailure: data[keyAfterFailure] == "true"}
	record.Number, _ = ParseRevision(data[keyRevision])
	record.LastGood, _ = ParseRevision(data[keyLastGood])
	record.Inputs = decodeInputs(data[keyInputs])
	return record
}

// Inputs are listed one to a line, as "configmaps/NAME" or "secrets/NAME optional".
const configMapLine, secretLine, optionalMark = "configmaps/", "secrets/", " optional"

func encodeInputs(inputs Inputs) string {
	var text strings.Builder
	list := func(prefix string, resources []Resource) {
		for _, resource := range resources {
			if text.WriteString(prefix + resource.Name); resource.Optional {
				text.WriteString(optionalMark)
			}
			text.WriteByte('\n')
		}
	}
	list(configMapLine, inputs.ConfigMaps)
	list(secretLine, inputs.Secrets)
	return text.String()
}

func decodeInputs(text string) (inputs Inputs) {
	for line := range strings.Lines(text) {
		line, optional := strings.CutSuffix(strings.TrimSpace(line), optionalMark)
		if name, ok := strings.CutPrefix(line, configMapLine); ok {
			inputs.ConfigMaps = append(inputs.ConfigMaps, Resource{Name: name, Optional: optional})
		} else if name, ok := strings.CutPrefix(line, secretLine); ok {
			inputs.Secrets = append(inputs.Secrets, Resource{Name: name, Optional: optional})
		}
	}
	return inputs
}
