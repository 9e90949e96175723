package cluster

import (
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"
)

// Flags are kubectl's connection flags, without --namespace, whose meaning is each command's own.
type Flags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
	set        *pflag.FlagSet
}

// Register adds the flags to a command's, and returns their names.
func (f *Flags) Register(flags *pflag.FlagSet) (names []string) {
	f.set = pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	kubectl := clientcmd.RecommendedConfigOverrideFlags("")
	kubectl.ClusterOverrideFlags.APIServer.ShortName = "s"
	kubectl.ContextOverrideFlags.Namespace.LongName = ""
	clientcmd.BindOverrideFlags(&f.overrides, f.set, kubectl)
	f.set.StringVar(&f.kubeconfig, "kubeconfig", "", "`path` of the kubeconfig (default $KUBECONFIG, then ~/.kube/config)")
	flags.AddFlagSet(f.set)
	f.set.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return names
}

// Given returns the name of one of the flags that was given, or "".
func (f *Flags) Given() (name string) {
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			name = flag.Name
		}
	})
	return name
}

// Namespace returns that of the kubeconfig's context.
func (f *Flags) Namespace() (string, error) {
	namespace, _, err := f.clientConfig().Namespace()
	return namespace, explainEmpty(err)
}
