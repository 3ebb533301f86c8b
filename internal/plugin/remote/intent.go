package remote

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/plugin/view"
)

var conflictBackoff = wait.Backoff{Steps: 12, Duration: 5 * time.Millisecond, Factor: 1.5, Jitter: 1}

func decodeIntent(holder *corev1.ConfigMap) (api.Intent, error) {
	intent, err := api.DecodeIntent(holder.Data[api.IntentKey])
	if err != nil {
		err = fmt.Errorf("the intent cannot be read, so nothing rolls out; correct it with `kubectl edit configmap %s -n %s`: %w", holder.Name, holder.Namespace, err)
	}
	return intent, err
}

// EditIntent changes a static pod's intent, calling edit again if another writer got there first.
// It writes nothing if edit changes nothing.
func (c *Client) EditIntent(ctx context.Context, target view.Target, edit func(*api.Intent) error) error {
	configMaps := c.Core.ConfigMaps(target.Namespace)
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(conflictBackoff, raced, func() error {
		holder, err := configMaps.Get(ctx, api.IntentConfigMap(target.Name), metav1.GetOptions{})
		missing := apierrors.IsNotFound(err)
		if missing {
			holder, err = c.newHolder(ctx, target)
		}
		if err != nil {
			return err
		}
		intent, err := decodeIntent(holder)
		if err != nil {
			return err
		}
		before := intent.Encode()
		if err := edit(&intent); err != nil || intent.Encode() == before {
			return err
		}
		if holder.Data == nil {
			holder.Data = map[string]string{}
		}
		holder.Data[api.IntentKey] = intent.Encode()
		if missing {
			_, err = configMaps.Create(ctx, holder, metav1.CreateOptions{})
		} else {
			_, err = configMaps.Update(ctx, holder, metav1.UpdateOptions{})
		}
		return err
	})
}

// newHolder has the report's owners, so that the intent goes when its set does.
func (c *Client) newHolder(ctx context.Context, target view.Target) (*corev1.ConfigMap, error) {
	report, err := c.Core.ConfigMaps(target.Namespace).Get(ctx, api.ReportConfigMap(target.Name), metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	for i := range report.OwnerReferences {
		report.OwnerReferences[i].BlockOwnerDeletion = nil // setting it can need a right on the owner
	}
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Name: api.IntentConfigMap(target.Name), Namespace: target.Namespace, Labels: target.Scope.Set(), OwnerReferences: report.OwnerReferences,
	}}, nil
}
