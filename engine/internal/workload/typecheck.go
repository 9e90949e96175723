package workload

import (
	"reflect"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/wicket-policy/wicket/engine/internal/quantity"
	"github.com/wicket-policy/wicket/engine/internal/value"
	"github.com/wicket-policy/wicket/internal/fieldpath"
)

const maxTypeFaults = 50

// typeCheck finds what encoding/json would refuse or drop in a patch. Decoding
// it would tell of the first fault only, without its position in a list, and
// would trip over values that are known only at run time.
type typeCheck struct {
	standIns *standIns
	budget   *budget
	faults   []patchFault
	// open is set when what the patch changes depends on a run-time value.
	open bool
}

func (c *typeCheck) fail(path fieldpath.Path, cause, found, allowed string) {
	if len(c.faults) < maxTypeFaults {
		c.faults = append(c.faults, patchFault{at: path, cause: cause, found: found, allowed: allowed})
	}
}

func (c *typeCheck) value(v value.Value, t reflect.Type, path fieldpath.Path) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if !isSet(v) || !c.budget.spend(nodeCost*8) {
		return
	}
	if v.Kind() == value.Number && c.standIns.in(v) {
		// The whole patch, its list of containers or one of those may be anything.
		c.open = c.open || len(path) == 0 || (len(path) <= 2 && strings.HasSuffix(strings.ToLower(path[0].Key), "containers"))
		return
	}
	allowed, ok := c.fits(v, t)
	switch {
	case !ok && t == reflect.TypeFor[resource.Quantity]() && v.Kind() == value.String:
		c.fail(path, "type", strconv.Quote(v.Str()), allowed)
	case !ok:
		c.fail(path, "type", describeKind(v.Kind()), allowed)
	case t.Kind() == reflect.Slice:
		for i, elem := range v.Elems() {
			c.value(elem, t.Elem(), path.Index(i))
		}
	case t.Kind() == reflect.Map:
		for _, m := range v.Members() {
			if !isDirective(m.Key.Str()) {
				c.value(m.Value, t.Elem(), path.Key(m.Key.Str()))
			}
		}
	case v.Kind() == value.Object && t != reflect.TypeFor[metav1.FieldsV1]():
		c.fields(v, t, path)
	}
}

func (c *typeCheck) fields(v value.Value, t reflect.Type, path fieldpath.Path) {
	if t.Name() == "Container" {
		c.open = c.open || c.standIns.in(v.Field("name"))
	}
	for _, m := range v.Members() {
		key := m.Key.Str()
		switch field, ok := jsonField(t, key); {
		case ok:
			c.value(m.Value, field, path.Key(key))
		case c.standIns.in(m.Key):
			c.open = true
		case !isDirective(key):
			c.fail(path.Key(key), "field", key, t.Name())
		}
	}
}

func isDirective(key string) bool { return strings.HasPrefix(key, "$") }

// jsonField returns the type of the field that encoding/json would store a key in.
func jsonField(t reflect.Type, key string) (reflect.Type, bool) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous {
			if inner, ok := jsonField(field.Type, key); ok {
				return inner, true
			}
		} else if strings.EqualFold(name, key) {
			return field.Type, true
		}
	}
	return nil, false
}

// fits says what a type takes, and whether v is that.
func (c *typeCheck) fits(v value.Value, t reflect.Type) (allowed string, ok bool) {
	n, isInteger := v.Int()
	switch t {
	case reflect.TypeFor[resource.Quantity]():
		_, isQuantity := quantity.Read(v)
		return "a quantity such as 500m or 1Gi", isQuantity || c.standIns.in(v)
	case reflect.TypeFor[intstr.IntOrString]():
		return "an integer or a string", isInteger || v.Kind() == value.String
	case reflect.TypeFor[metav1.Time]():
		return "a time", v.Kind() == value.String
	}
	want := value.Object
	switch t.Kind() {
	case reflect.Int32, reflect.Int64:
		return "an integer", isInteger && !t.OverflowInt(n)
	case reflect.String:
		want = value.String
	case reflect.Bool:
		want = value.Bool
	case reflect.Slice:
		want = value.Array
	}
	return describeKind(want), v.Kind() == want
}

func describeKind(k value.Kind) string {
	switch k {
	case value.Array:
		return "a list"
	case value.Object:
		return "a map"
	}
	return "a " + k.String()
}
