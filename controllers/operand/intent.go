package operand

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/status"
)

// Intent returns what an administrator has asked for. Intent that cannot be
// read pauses the rollout, since that may be what it meant.
func (o *Operand) Intent() (api.Intent, error) {
	cm, _ := o.Find().ConfigMap(api.IntentConfigMap(o.Pod)) // it fails only with NotFound
	if cm == nil {
		return api.Intent{}, nil
	}
	intent, err := api.DecodeIntent(cm.Data[api.IntentKey])
	if err != nil {
		err = fmt.Errorf("nothing is rolled out until ConfigMap %s is corrected: %w", cm.Name, err)
		return api.Intent{Paused: true}, status.Terminal("InvalidIntent", err)
	}
	return intent, nil
}

// EditIntent answers a request. It fails with a conflict if the cache is behind.
func (o *Operand) EditIntent(ctx context.Context, edit func(*api.Intent)) error {
	cm, _ := o.Find().ConfigMap(api.IntentConfigMap(o.Pod)) // it fails only with NotFound
	if cm == nil || cm.Data == nil {
		return nil
	}
	intent, err := api.DecodeIntent(cm.Data[api.IntentKey])
	if err != nil {
		return err
	}
	edit(&intent)
	cm = cm.DeepCopy()
	cm.Data[api.IntentKey] = intent.Encode()
	_, err = o.Kube.CoreV1().ConfigMaps(cm.Namespace).Update(ctx, cm, metav1.UpdateOptions{})
	return err
}
