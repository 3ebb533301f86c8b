package revision

import (
	"slices"
	"weak"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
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
	items  []item
}

// Manifests renders the revision's pods for a node, the operand's first.
func (r Revision) Manifests(node string) ([]content.Manifest, error) {
	return content.Manifests(r.items[0].Object, content.Tokens{Revision: r.Number, Node: node}, r.Digest)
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

// Get returns a revision, or says why it cannot be installed.
func (c *Catalog) Get(number int32) (Revision, error) { return c.read(cached(c.operand), number) }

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
	items, err := from.all(c.operand.Inputs, func(name string) string { return scope.Copy(name, number) })
	if err != nil {
		return Revision{}, err
	}
	digest := c.digest(items)
	// library-go records no digest.
	if recorded, ok := owner.Annotations[api.AnnotationDigest]; ok && recorded != digest {
		return Revision{}, incompletef("revision %d no longer has the content that it was made with", number)
	}
	return Revision{Number: number, Owner: owner, Digest: digest, items: items}, nil
}

// Stored returns the numbers of the revisions in the API, drafts included, in order.
func (c *Catalog) Stored() []int32 { return c.numbers(func(*corev1.ConfigMap) bool { return true }) }

func (c *Catalog) newestReady() int32 { return slices.Max(append(c.numbers(ready), 0)) }

func (c *Catalog) numbers(match func(*corev1.ConfigMap) bool) []int32 {
	all, _ := c.operand.ConfigMaps().List(labels.Everything()) // a cache cannot fail
	var numbers []int32
	for _, cm := range all {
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
	items, err := cached(c.operand).all(c.operand.Inputs, func(name string) string { return name })
	if err != nil {
		return Revision{}, err
	}
	return Revision{Digest: c.digest(items), items: items}, nil
}

func (c *Catalog) digest(items []item) string {
	digests := make([]string, len(items))
	for i := range items {
		digests[i] = c.digestOf(items[i])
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
