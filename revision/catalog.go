package revision

import (
	"context"
	"slices"
	"strings"
	"weak"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/lru"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/internal/content"
)

// A Revision is one whole, published revision.
type Revision struct {
	Number int32
	// Owner is the ConfigMap that stands for it.
	Owner  *corev1.ConfigMap
	Digest string
	// Inputs are those that the operand had when it was made.
	Inputs api.Inputs
	items  []item
}

// Manifests renders the revision's pods with a node's tokens, the operand's first.
func (r Revision) Manifests(tokens content.Tokens) ([]content.Manifest, error) {
	tokens.Revision = r.Number
	return content.Manifests(r.items[0].Object, tokens, r.Digest)
}

// NamesOperatorImage reports whether a manifest of the revision holds api.OperatorImage.
func (r Revision) NamesOperatorImage() bool {
	for _, text := range r.items[0].Text {
		if strings.Contains(text, api.OperatorImage) {
			return true
		}
	}
	return false
}

// find returns one of the revision's objects, or nil.
func (r Revision) find(kind content.Kind, name string) *item {
	if i := slices.IndexFunc(r.items, func(it item) bool { return it.Kind == kind && it.Name == name }); i >= 0 {
		return &r.items[i]
	}
	return nil
}

// A Catalog reads an operand's revisions from the cache.
type Catalog struct {
	operand *operand.Operand
	// digests spares hashing megabytes again at each event.
	digests *lru.Cache
}

// NewCatalog returns the catalog of an operand.
func NewCatalog(o *operand.Operand) *Catalog {
	const revisionsInUse = 8
	return &Catalog{operand: o, digests: lru.New(revisionsInUse * (len(o.Inputs.ConfigMaps) + len(o.Inputs.Secrets)))}
}

// Informers returns those that the catalog reads.
func (c *Catalog) Informers() []cache.SharedInformer {
	core := c.operand.Informers.Core().V1()
	return []cache.SharedInformer{core.ConfigMaps().Informer(), core.Secrets().Informer()}
}

// Get returns a revision, or says why it cannot be installed. Then only its Owner may be set.
func (c *Catalog) Get(number int32) (Revision, error) { return c.read(cached(c.operand), number) }

// getSurely does not take a cache's word for it that a revision is damaged.
func (c *Catalog) getSurely(ctx context.Context, number int32) (Revision, error) {
	if revision, err := c.Get(number); err == nil {
		return revision, nil
	}
	return c.read(live(ctx, c.operand), number)
}

func (c *Catalog) read(from reader, number int32) (Revision, error) {
	scope := c.operand.Scope
	owner, err := from.configMap(scope.RevisionStatus(number))
	switch {
	case apierrors.IsNotFound(err):
		return Revision{}, incompletef("configmaps/%s is missing", scope.RevisionStatus(number))
	case err != nil:
		return Revision{}, err
	case !ready(owner):
		return Revision{}, incompletef("revision %d is a draft", number)
	}
	inputs := c.inputsOf(owner)
	items, err := from.all(inputs, func(name string) string { return scope.Copy(name, number) })
	if err != nil {
		return Revision{Owner: owner}, err
	}
	digest := c.digest(items)
	// library-go records no digest.
	if recorded, ok := owner.Annotations[api.AnnotationDigest]; ok && recorded != digest {
		return Revision{Owner: owner}, incompletef("revision %d no longer has the content that it was made with", number)
	}
	return Revision{Number: number, Owner: owner, Digest: digest, Inputs: inputs, items: items}, nil
}

// inputsOf takes a revision that lists no inputs, or that is of another pod's ConfigMap, to have the operand's.
func (c *Catalog) inputsOf(owner *corev1.ConfigMap) api.Inputs {
	listed := api.DecodeRevisionRecord(owner.Data).Inputs
	if len(listed.ConfigMaps) == 0 || listed.ConfigMaps[0] != c.operand.Inputs.ConfigMaps[0] {
		return c.operand.Inputs
	}
	return listed
}

// Stored returns the numbers of the revisions in the API, drafts included, in order.
func (c *Catalog) Stored() []int32 { return c.numbers(func(*corev1.ConfigMap) bool { return true }) }

func (c *Catalog) newestReady() int32 { return slices.Max(append(c.numbers(ready), 0)) }

func (c *Catalog) numbers(match func(*corev1.ConfigMap) bool) []int32 {
	var numbers []int32
	for _, cm := range c.operand.RevisionStatuses() {
		if number, ok := c.operand.Scope.ParseRevisionStatus(cm.Name); ok && match(cm) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// Current reports whether a revision holds what the inputs now say.
func (c *Catalog) Current(number int32) bool {
	wanted, err := c.wanted()
	if err != nil {
		return false
	}
	revision, err := c.Get(number)
	return err == nil && revision.Digest == wanted.Digest
}

// wanted returns the content that the next revision would have.
func (c *Catalog) wanted() (Revision, error) {
	items, err := sources(c.operand, c.operand.Inputs)
	if err != nil {
		return Revision{}, err
	}
	return Revision{Digest: c.digest(items), Inputs: c.operand.Inputs, items: items}, nil
}

// digest also notes each item's own.
func (c *Catalog) digest(items []item) string {
	digests := make([]string, len(items))
	for i := range items {
		items[i].digest = c.digestOf(items[i])
		digests[i] = items[i].digest
	}
	return content.CombineDigests(digests)
}

func (c *Catalog) digestOf(it item) string {
	// The cache replaces an object that changes. A weak key keeps no old one alive.
	key := weak.Make(it.meta)
	if digest, ok := c.digests.Get(key); ok {
		return digest.(string) // only strings are stored
	}
	digest := it.Digest()
	c.digests.Add(key, digest)
	return digest
}

func ready(owner *corev1.ConfigMap) bool {
	return owner.Annotations[api.AnnotationRevisionReady] == "true"
}
