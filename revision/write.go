package revision

import (
	"context"
	"fmt"
	"maps"
	"slices"

	operatorv1 "github.com/openshift/api/operator/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/controllers/operand"
	"github.com/keelson-project/keelson/internal/content"
)

const concurrentCopies = 4

// A draft is a revision that is being written.
type draft struct {
	proposal
	operand *operand.Operand
}

func (d *draft) instanceLabel() labels.Set {
	value := d.operand.Name + "-RevisionController"
	if len(validation.IsValidLabelValue(value)) > 0 {
		value = "RevisionController" // the operand has no name, or none that fits a label
	}
	return labels.Set{api.LabelControllerInstance: value}
}

// claim creates the revision's ConfigMap, or takes over one that was left
// unfinished. Both fail if another writer got there first.
func (d *draft) claim(ctx context.Context) error {
	o := d.operand
	client, name := o.Kube.CoreV1().ConfigMaps(o.Namespace), o.Scope.RevisionStatus(d.Number)
	owner := &corev1.ConfigMap{ObjectMeta: o.Meta(name)}
	owner.Labels = labels.Merge(owner.Labels, d.instanceLabel())
	existing, _ := o.ConfigMaps().Get(name) // a cache fails only with NotFound
	if existing != nil {
		if ready(existing) {
			return operand.ErrStale
		}
		if existing.Annotations[api.AnnotationDigest] == d.Digest {
			d.Owner = existing
			return nil
		}
		owner = existing.DeepCopy()
	}
	metav1.SetMetaDataAnnotation(&owner.ObjectMeta, api.AnnotationRevisionReady, "false")
	metav1.SetMetaDataAnnotation(&owner.ObjectMeta, api.AnnotationDigest, d.Digest)
	owner.Data = d.record(nil).Data()

	var err error
	if existing != nil {
		d.Owner, err = client.Update(ctx, owner, metav1.UpdateOptions{})
		return err
	}
	if d.Owner, err = client.Create(ctx, owner, metav1.CreateOptions{}); apierrors.IsAlreadyExists(err) {
		return operand.ErrStale
	}
	return err
}

// fill makes the copies equal to the draft's content.
func (d *draft) fill(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentCopies)
	for kind, resource := range each(d.Inputs) {
		group.Go(func() error {
			wanted := d.find(kind, resource.Name)
			err := d.ensure(ctx, cached(d.operand), kind, resource.Name, wanted)
			if apierrors.IsAlreadyExists(err) {
				err = d.ensure(ctx, live(ctx, d.operand), kind, resource.Name, wanted)
			}
			if err != nil {
				return fmt.Errorf("copying %s/%s: %w", kind, resource.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// ensure leaves one copy as wanted, or absent for nil. Copies are immutable, so a wrong one is replaced.
func (d *draft) ensure(ctx context.Context, from reader, kind content.Kind, name string, wanted *item) error {
	existing, err := from.get(kind, name, d.operand.Scope.Copy(name, d.Number))
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		return err
	case wanted != nil && existing.Digest() == wanted.digest && d.owns(existing.meta):
		return nil
	case !d.mayReplace(existing.meta):
		return fmt.Errorf("%s/%s is in the way, and is no copy of this operand's", kind, existing.meta.Name)
	default:
		if err := d.delete(ctx, existing); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	if wanted == nil {
		return nil
	}
	return d.create(ctx, *wanted)
}

func (d *draft) owns(meta *metav1.ObjectMeta) bool {
	return meta.Labels[api.LabelRevisionOf] == api.FormatRevision(d.Number) &&
		slices.ContainsFunc(meta.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == d.Owner.UID })
}

// mayReplace spares another scope's copy, whose name can be the same: "a" and "b-c" join like "a-b" and "c".
func (d *draft) mayReplace(meta *metav1.ObjectMeta) bool {
	return meta.Labels[api.LabelRevisionOf] != "" && meta.Labels[api.LabelScope] == string(d.operand.Scope) ||
		slices.ContainsFunc(meta.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.Name == d.Owner.Name })
}

func (d *draft) delete(ctx context.Context, existing item) error {
	core, options := d.operand.Kube.CoreV1(), *metav1.NewPreconditionDeleteOptions(string(existing.meta.UID))
	if existing.Kind == content.ConfigMaps {
		return core.ConfigMaps(d.operand.Namespace).Delete(ctx, existing.meta.Name, options)
	}
	return core.Secrets(d.operand.Namespace).Delete(ctx, existing.meta.Name, options)
}

// notCopied lists the labels and annotations that would have another
// controller rewrite a copy, or that repeat the data.
var notCopied = []string{
	corev1.ServiceAccountNameKey, corev1.ServiceAccountUIDKey, corev1.LastAppliedConfigAnnotation,
	"config.openshift.io/inject-trusted-cabundle",
	"service.beta.openshift.io/inject-cabundle", "service.alpha.openshift.io/inject-cabundle",
}

func copyable(source map[string]string) map[string]string {
	copied := maps.Clone(source)
	maps.DeleteFunc(copied, func(key, _ string) bool { return slices.Contains(notCopied, key) })
	return copied
}

func (d *draft) create(ctx context.Context, source item) error {
	o := d.operand
	meta := metav1.ObjectMeta{
		Name: o.Scope.Copy(source.Name, d.Number), Namespace: o.Namespace,
		Labels:          labels.Merge(copyable(source.meta.Labels), labels.Merge(d.instanceLabel(), o.Scope.RevisionLabels(d.Number))),
		Annotations:     copyable(source.meta.Annotations),
		OwnerReferences: operand.OwnedBy(d.Owner),
	}
	if source.Kind == content.ConfigMaps {
		cm := &corev1.ConfigMap{ObjectMeta: meta, Immutable: ptr.To(true), Data: source.Text, BinaryData: source.Binary}
		_, err := o.Kube.CoreV1().ConfigMaps(o.Namespace).Create(ctx, cm, metav1.CreateOptions{})
		return err
	}
	secret := &corev1.Secret{ObjectMeta: meta, Immutable: ptr.To(true), Type: source.secretType, Data: source.Binary}
	if secret.Type == corev1.SecretTypeServiceAccountToken {
		secret.Type = corev1.SecretTypeOpaque
	}
	_, err := o.Kube.CoreV1().Secrets(o.Namespace).Create(ctx, secret, metav1.CreateOptions{})
	return err
}

// seal ends the draft, unless another writer has claimed it since.
func (d *draft) seal(ctx context.Context, nodes []operatorv1.NodeStatus) error {
	owner := d.Owner.DeepCopy()
	owner.Data = d.record(nodes).Data()
	maps.Copy(owner.Annotations, d.marks)
	owner.Annotations[api.AnnotationRevisionReady] = "true"
	_, err := d.operand.Kube.CoreV1().ConfigMaps(d.operand.Namespace).Update(ctx, owner, metav1.UpdateOptions{})
	return err
}

// discardDraft removes a draft that the inputs no longer call for. Garbage collection takes its copies.
func discardDraft(ctx context.Context, o *operand.Operand, number int32) error {
	owner, _ := o.ConfigMaps().Get(o.Scope.RevisionStatus(number)) // a cache fails only with NotFound
	if owner == nil || ready(owner) {
		return nil
	}
	err := o.Kube.CoreV1().ConfigMaps(o.Namespace).Delete(ctx, owner.Name, *metav1.NewRVDeletionPrecondition(owner.ResourceVersion))
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
