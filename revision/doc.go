// Package revision turns an operand's ConfigMaps and Secrets into immutable
// numbered revisions, and says which of them to keep.
//
// A revision is made once its inputs have settled and its manifests are known
// to be valid. It is a draft until every copy exists, and is never installed
// before that. Its digest ties the number to one content for good.
package revision
