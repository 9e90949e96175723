package workload

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/internal/fieldpath"
)

// The values of Origin.What.
const (
	whatLimit      = "limit"
	whatRequest    = "request"
	whatToleration = "toleration"
	whatEnv        = "env"
)

// Origin says where a setting of a Pod comes from. It never holds a value.
type Origin struct {
	// Container is empty for what belongs to the whole Pod.
	Container string
	// What is "limit", "request", "toleration" or "env".
	What string
	// Name is the resource, the toleration's key or the variable. A * stands for any text.
	Name string
	// Source is a field of the applied object, or else what adds the setting.
	Source string
}

// added lists the settings that the user did not write.
func (i *Implied) added() []Origin { return slices.Concat(i.draft.origins, i.origins) }

// Origins lists each limit, request, variable and toleration of a Pod.
func (i *Implied) Origins() []Origin {
	if !isPod(i.Object) {
		return nil
	}
	l := originList{Implied: i, adders: map[Origin]string{}}
	for _, o := range i.added() {
		l.adders[Origin{Container: o.Container, What: o.What, Name: o.Name}] = o.Source
	}
	specAt := fieldpath.New("spec")
	for _, field := range [...]string{"initContainers", "containers"} {
		for n, container := range i.Object.At("spec", field).Elems() {
			l.addResources(container, specAt.Key(field).Index(n))
			l.addVariables(container, specAt.Key(field).Index(n))
		}
	}
	l.addResources(i.Object.Field("spec"), specAt)
	for n, toleration := range i.Object.At("spec", "tolerations").Elems() {
		origin := Origin{What: whatToleration, Name: cmp.Or(toleration.Field("key").Str(), "*")}
		l.add(origin, specAt.Key("tolerations").Index(n), n >= i.draft.tolerations(), "")
	}
	return l.list
}

type originList struct {
	*Implied
	// adders gives the Source of each added setting.
	adders map[Origin]string
	list   []Origin
}

func (l *originList) add(o Origin, at fieldpath.Path, mayBeAdded bool, suffix string) {
	if adder, ok := l.adders[o]; ok && mayBeAdded {
		o.Source = adder
	} else {
		o.Source = l.Locate(at).String() + suffix
	}
	l.list = append(l.list, o)
}

func (l *originList) addResources(holder value.Value, at fieldpath.Path) {
	for _, what := range [...]string{whatLimit, whatRequest} {
		for _, m := range holder.At("resources", what+"s").Members() {
			name := m.Key.Str()
			l.add(Origin{Container: holder.Field("name").Str(), What: what, Name: name}, at.Key("resources", what+"s", name), true, "")
		}
	}
}

func (l *originList) addVariables(container value.Value, at fieldpath.Path) {
	name := container.Field("name").Str()
	for n, entry := range container.Field("envFrom").Elems() {
		l.add(Origin{Container: name, What: whatEnv, Name: entry.Field("prefix").Str() + "*"}, at.Key("envFrom").Index(n), false, describeSource(entry))
	}
	for n, entry := range container.Field("env").Elems() {
		l.add(Origin{Container: name, What: whatEnv, Name: entry.Field("name").Str()}, at.Key("env").Index(n), true, describeSource(entry.Field("valueFrom")))
	}
}

// describeSource words an entry of envFrom, or a valueFrom.
func describeSource(source value.Value) string {
	for _, m := range source.Members() {
		name, key := m.Value.Field("name").Str(), m.Value.Field("key").Str()
		switch m.Key.Str() {
		case "configMapRef":
			return ", from ConfigMap " + name
		case "secretRef":
			return ", from Secret " + name
		case "configMapKeyRef":
			return fmt.Sprintf(", from ConfigMap %s key %s", name, key)
		case "secretKeyRef":
			return fmt.Sprintf(", from Secret %s key %s", name, key)
		case "fieldRef":
			return ", from the Pod's " + m.Value.Field("fieldPath").Str()
		case "resourceFieldRef":
			return ", from the container's " + m.Value.Field("resource").Str()
		}
	}
	return ""
}
