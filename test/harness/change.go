package harness

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/internal/atomicfile"
	"github.com/keelson-project/keelson/internal/must"
	"github.com/keelson-project/keelson/test/cluster"
	"github.com/keelson-project/keelson/test/operand"
)

// SetConfig replaces the test operand's revisioned configuration.
func (o *Operand) SetConfig(config operand.Config) {
	o.t.Helper()
	text, err := json.Marshal(config)
	must.Succeed(o.t, err)
	o.SetConfigMap(operand.ConfigMap, Data{operand.ConfigKey: string(text)})
}

// Roll gives the test operand a new value, and waits until every node has the revision that holds it.
func (o *Operand) Roll(value string) (revision int32) {
	o.t.Helper()
	revision = o.Status().LatestAvailableRevision + 1
	o.SetConfig(operand.Config{Value: value})
	o.AwaitRevision(revision)
	return revision
}

// SetConfigMap sets keys of a ConfigMap, which it creates if need be. Other keys stay.
func (o *Operand) SetConfigMap(name string, data Data) {
	o.t.Helper()
	ctx, client := o.t.Context(), o.Env.Client.CoreV1().ConfigMaps(o.Namespace)
	object, err := client.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		_, err = client.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data}, metav1.CreateOptions{})
	} else if err == nil {
		merged := Data{}
		maps.Copy(merged, object.Data)
		maps.Copy(merged, data)
		object.Data = merged
		_, err = client.Update(ctx, object, metav1.UpdateOptions{})
	}
	must.Succeed(o.t, err)
}

// SetSecret replaces the data of a Secret, which it creates if need be.
func (o *Operand) SetSecret(name string, data Data) {
	o.t.Helper()
	ctx, client := o.t.Context(), o.Env.Client.CoreV1().Secrets(o.Namespace)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string][]byte{}}
	for key, value := range data {
		secret.Data[key] = []byte(value)
	}
	_, err := client.Create(ctx, secret, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		_, err = client.Update(ctx, secret, metav1.UpdateOptions{})
	}
	must.Succeed(o.t, err)
}

// Misbehave overrides how the test operand acts on one node, at once and for any
// revision. The zero Behavior gives control back to the revision's Config.
func (o *Operand) Misbehave(node *cluster.Node, behavior operand.Behavior) {
	o.t.Helper()
	path := node.Path(localDir, operand.BehaviorFile)
	if behavior == (operand.Behavior{}) {
		must.Succeed(o.t, os.RemoveAll(path))
		return
	}
	text, err := json.Marshal(behavior)
	must.Succeed(o.t, err)
	must.Succeed(o.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must.Succeed(o.t, atomicfile.Write(path, text, 0o600))
}
