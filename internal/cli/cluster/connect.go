package cluster

import (
	"errors"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubectl accepts kubeconfigs that use it.
	"k8s.io/client-go/tools/clientcmd"

	"github.com/wicket-policy/wicket/internal/kube"
)

// Connect finds a cluster as kubectl does.
func (f *Flags) Connect(agent string, pageSize int) (client *kube.Client, server string, err error) {
	config, err := f.clientConfig().ClientConfig()
	if err != nil {
		return nil, "", explainEmpty(err)
	}
	config.UserAgent = agent
	client, err = kube.NewClient(config, pageSize)
	return client, config.Host, err
}

func (f *Flags) clientConfig() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	// The default rules move an old kubeconfig to its new place, and these commands write nothing.
	rules.ExplicitPath, rules.MigrationRules = f.kubeconfig, nil
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.overrides)
}

func explainEmpty(err error) error {
	if clientcmd.IsEmptyConfig(err) {
		return errors.New("no cluster is configured: give --kubeconfig or set KUBECONFIG")
	}
	return err
}
