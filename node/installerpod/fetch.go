package installerpod

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/node/internal/apiclient"
	"github.com/keelson-project/keelson/node/internal/store"
)

// stage fetches the revision by its label, or by name if it must or library-go wrote it.
func (in *installer) stage(ctx context.Context) (*store.Stage, error) {
	ctx, cancel := context.WithTimeout(ctx, in.timeout)
	defer cancel()
	if !in.byName {
		if stage, err := in.stageWith(ctx, in.list); !errors.Is(err, store.ErrDigest) {
			return stage, err
		}
	}
	return in.stageWith(ctx, in.get)
}

type fetchFunc func(context.Context, *store.Stage, content.Kind, []api.Resource) error

func (in *installer) stageWith(ctx context.Context, fetch fetchFunc) (*store.Stage, error) {
	stage, err := in.store.NewStage(ctx, content.Tokens{Revision: in.revision, Node: in.node, NodeIP: in.nodeIP, Image: in.image}, in.digest)
	if err != nil {
		return nil, err
	}
	inputs := in.inputs.resources()
	if err = fetch(ctx, stage, content.ConfigMaps, inputs.ConfigMaps); err == nil {
		err = fetch(ctx, stage, content.Secrets, inputs.Secrets)
	}
	if err == nil {
		err = stage.Seal()
	}
	if err != nil {
		return nil, errors.Join(err, stage.Close())
	}
	return stage, nil
}

func (in *installer) list(ctx context.Context, stage *store.Stage, kind content.Kind, resources []api.Resource) error {
	if len(resources) == 0 {
		return nil
	}
	scope, inputOf := api.Scope(in.scope), map[string]string{}
	for _, resource := range resources {
		inputOf[scope.Copy(resource.Name, in.revision)] = resource.Name
	}
	return in.client.Retry(ctx, func(ctx context.Context) error {
		return in.client.List(ctx, in.namespace, kind, scope.RevisionLabels(in.revision), func(encoded []byte) error {
			object, err := decode(kind, encoded)
			if object.Name = inputOf[object.Name]; err != nil || object.Name == "" {
				return err
			}
			return stage.Add(object)
		})
	})
}

func decode(kind content.Kind, encoded []byte) (content.Object, error) {
	if kind == content.Secrets {
		var secret corev1.Secret
		err := secret.Unmarshal(encoded)
		return content.FromSecret(secret.Name, &secret), err
	}
	var configMap corev1.ConfigMap
	err := configMap.Unmarshal(encoded)
	return content.FromConfigMap(configMap.Name, &configMap), err
}

func (in *installer) get(ctx context.Context, stage *store.Stage, kind content.Kind, resources []api.Resource) error {
	for _, resource := range resources {
		err := in.client.Retry(ctx, func(ctx context.Context) error {
			object, err := in.getCopy(ctx, kind, resource.Name)
			if err != nil {
				return err
			}
			return apiclient.Permanent(stage.Add(object))
		})
		if err != nil && (!resource.Optional || !apierrors.IsNotFound(err)) {
			return fmt.Errorf("fetching %s/%s: %w", kind, resource.Name, err)
		}
	}
	return nil
}

func (in *installer) getCopy(ctx context.Context, kind content.Kind, input string) (content.Object, error) {
	name := api.Scope(in.scope).Copy(input, in.revision)
	if kind == content.Secrets {
		secret, err := in.client.Secrets(in.namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return content.Object{}, err
		}
		return content.FromSecret(input, secret), nil
	}
	configMap, err := in.client.ConfigMaps(in.namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return content.Object{}, err
	}
	return content.FromConfigMap(input, configMap), nil
}
