package remote

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-project/keelson/api"
	"github.com/keelson-project/keelson/internal/content"
	"github.com/keelson-project/keelson/internal/plugin/changes"
	"github.com/keelson-project/keelson/internal/plugin/view"
)

// Content reads a revision's copies.
func (c *Client) Content(ctx context.Context, target view.Target, revision view.Stored) (changes.Content, error) {
	if !revision.Recorded() {
		return c.ownedCopies(ctx, target, revision)
	}
	var mu sync.Mutex
	read := changes.Content{Revision: revision.Number}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentReads)
	for kind, inputs := range map[content.Kind][]api.Resource{content.ConfigMaps: revision.Inputs.ConfigMaps, content.Secrets: revision.Inputs.Secrets} {
		for _, input := range inputs {
			group.Go(func() error {
				object, err := c.copyOf(ctx, target, kind, input.Name, revision.Number)
				mu.Lock()
				defer mu.Unlock()
				switch {
				case err == nil:
					read.Objects = append(read.Objects, object)
				case apierrors.IsForbidden(err) && kind == content.Secrets:
					read.SecretsHidden = true
				case !apierrors.IsNotFound(err):
					return err
				case !input.Optional:
					return fmt.Errorf("revision %d is no longer whole: %w", revision.Number, err)
				}
				return nil
			})
		}
	}
	err := group.Wait()
	return read, err
}

func (c *Client) copyOf(ctx context.Context, target view.Target, kind content.Kind, input string, revision int32) (content.Object, error) {
	name := target.Scope.Copy(input, revision)
	if kind == content.Secrets {
		secret, err := c.Core.Secrets(target.Namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return content.Object{}, err
		}
		return content.FromSecret(input, secret), nil
	}
	cm, err := c.Core.ConfigMaps(target.Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return content.Object{}, err
	}
	return content.FromConfigMap(input, cm), nil
}

// ownedCopies reads a revision that does not list its inputs.
func (c *Client) ownedCopies(ctx context.Context, target view.Target, revision view.Stored) (changes.Content, error) {
	options := metav1.ListOptions{LabelSelector: target.Scope.RevisionLabels(revision.Number).String()}
	if revision.Digest == "" { // library-go's
		options.LabelSelector = "!" + api.LabelRevisionOf
	}
	inputOf := func(object metav1.ObjectMeta) (input string, owned bool) {
		input = strings.TrimSuffix(object.Name, api.Numbered("", revision.Number))
		if target.Scope != "" {
			input = strings.TrimPrefix(input, string(target.Scope)+"-")
		}
		return input, slices.ContainsFunc(object.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == revision.UID })
	}
	read := changes.Content{Revision: revision.Number}
	configMaps, err := c.Core.ConfigMaps(target.Namespace).List(ctx, options)
	if err != nil {
		return read, err
	}
	for _, cm := range configMaps.Items {
		if input, owned := inputOf(cm.ObjectMeta); owned {
			read.Objects = append(read.Objects, content.FromConfigMap(input, &cm))
		}
	}
	secrets, err := c.Core.Secrets(target.Namespace).List(ctx, options)
	if read.SecretsHidden = apierrors.IsForbidden(err); read.SecretsHidden {
		return read, nil
	} else if err != nil {
		return read, err
	}
	for _, secret := range secrets.Items {
		if input, owned := inputOf(secret.ObjectMeta); owned {
			read.Objects = append(read.Objects, content.FromSecret(input, &secret))
		}
	}
	return read, nil
}
