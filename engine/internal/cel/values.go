package cel

import (
	"reflect"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

// adapter passes CEL's own values through, ahead of the environment's chain of adapters.
type adapter struct{ rest types.Adapter }

func (a adapter) NativeToValue(x any) ref.Val {
	if v, ok := x.(ref.Val); ok {
		return v
	}
	return a.rest.NativeToValue(x)
}

// wrap shows a value to CEL without copying it. Undefined is null.
func wrap(v value.Value) ref.Val {
	switch v.Kind() {
	case value.Bool:
		return types.Bool(v.IsTrue())
	case value.Number:
		if n, ok := v.Int(); ok {
			return types.Int(n)
		}
		f, _ := v.Float()
		return types.Double(f)
	case value.String:
		return types.String(v.Str())
	case value.Array:
		return &list{v}
	case value.Object:
		return &object{v}
	default:
		return types.NullValue
	}
}

// unwrap is the reverse of wrap. It returns the zero Value for what JSON cannot hold, and for a double, which would lose its type.
func unwrap(v ref.Val) value.Value {
	switch v := v.(type) {
	case types.Null:
		return value.NewNull()
	case types.Bool:
		return value.NewBool(bool(v))
	case types.Int:
		return value.NewInt(int64(v))
	case types.String:
		return value.NewString(string(v))
	case *list:
		return v.v
	case *object:
		return v.v
	case traits.Lister:
		var elems []value.Value
		for i := v.Iterator(); i.HasNext() == types.True; {
			if elems = append(elems, unwrap(i.Next())); !elems[len(elems)-1].Defined() {
				return value.Value{}
			}
		}
		return value.NewArray(elems...)
	case traits.Mapper:
		var members []value.Member
		for i := v.Iterator(); i.HasNext() == types.True; {
			key := i.Next()
			member := value.Member{Key: unwrap(key), Value: unwrap(v.Get(key))}
			if members = append(members, member); member.Key.Kind() != value.String || !member.Value.Defined() {
				return value.Value{}
			}
		}
		return value.NewObject(members...)
	}
	return value.Value{}
}

// native gives the operations that are too rare to do in place to cel-go's own values.
func native(v value.Value) ref.Val { return types.DefaultTypeAdapter.NativeToValue(v.Native()) }

// converted converts a list or a map without reading it, since type(x) has no price.
func converted(v ref.Val, to ref.Type) ref.Val {
	switch to {
	case v.Type():
		return v
	case types.TypeType:
		return v.Type().(*types.Type)
	}
	return types.NewErr("type conversion error from '%s' to '%s'", v.Type(), to)
}

// shareable returns v in a form that many requests can read at once. A sum of
// cel-go's lists is not one: it fills a cache, without a lock, when first read.
func shareable(v ref.Val) ref.Val {
	switch v := v.(type) {
	case *list, *object:
	case *types.Optional:
		if v.HasValue() {
			return types.OptionalOf(shareable(v.GetValue()))
		}
	case traits.Lister:
		var elems []ref.Val
		for i := v.Iterator(); i.HasNext() == types.True; {
			elems = append(elems, shareable(i.Next()))
		}
		return types.NewRefValList(types.DefaultTypeAdapter, elems)
	case traits.Mapper:
		entries := map[ref.Val]ref.Val{}
		for i := v.Iterator(); i.HasNext() == types.True; {
			key := i.Next()
			entries[key] = shareable(v.Get(key))
		}
		return types.NewRefValMap(types.DefaultTypeAdapter, entries)
	}
	return v
}

type object struct{ v value.Value }

func (o *object) Type() ref.Type                              { return types.MapType }
func (o *object) Value() any                                  { return o.v.Native() }
func (o *object) Size() ref.Val                               { return types.Int(o.v.Len()) }
func (o *object) IsZeroValue() bool                           { return o.v.Len() == 0 }
func (o *object) ConvertToNative(t reflect.Type) (any, error) { return native(o.v).ConvertToNative(t) }
func (o *object) ConvertToType(t ref.Type) ref.Val            { return converted(o, t) }

// String is for errors. It leaves out the content, which may be a Secret's.
func (o *object) String() string { return "{...}" }

func (o *object) Find(key ref.Val) (ref.Val, bool) {
	if name, ok := key.(types.String); ok {
		if field := o.v.Field(string(name)); field.Defined() {
			return wrap(field), true
		}
	}
	return nil, false
}

func (o *object) Contains(key ref.Val) ref.Val {
	name, ok := key.(types.String)
	return types.Bool(ok && o.v.Field(string(name)).Defined())
}

func (o *object) Get(key ref.Val) ref.Val {
	if field, ok := o.Find(key); ok {
		return field
	}
	return types.ValOrErr(key, "no such key: %v", key)
}

func (o *object) Equal(other ref.Val) ref.Val {
	switch other := other.(type) {
	case *object:
		return types.Bool(value.Equal(o.v, other.v))
	case traits.Mapper:
		return other.Equal(o)
	}
	return types.False
}

func (o *object) Iterator() traits.Iterator {
	keys := make([]ref.Val, o.v.Len())
	for i, m := range o.v.Members() {
		keys[i] = wrap(m.Key)
	}
	return types.NewRefValList(types.DefaultTypeAdapter, keys).Iterator()
}

type list struct{ v value.Value }

func (l *list) Type() ref.Type                              { return types.ListType }
func (l *list) Value() any                                  { return l.v.Native() }
func (l *list) Size() ref.Val                               { return types.Int(l.v.Len()) }
func (l *list) IsZeroValue() bool                           { return l.v.Len() == 0 }
func (l *list) ConvertToNative(t reflect.Type) (any, error) { return native(l.v).ConvertToNative(t) }
func (l *list) ConvertToType(t ref.Type) ref.Val            { return converted(l, t) }
func (l *list) Iterator() traits.Iterator                   { return &iterator{list: l, rest: l.v.Elems()} }

// String is for errors, like that of an object.
func (l *list) String() string { return "[...]" }

func (l *list) elements() traits.Lister {
	elems := make([]ref.Val, l.v.Len())
	for i, elem := range l.v.Elems() {
		elems[i] = wrap(elem)
	}
	return types.NewRefValList(types.DefaultTypeAdapter, elems)
}

// Add keeps a sum of the object's lists, such as all of a Pod's containers, in the value tree.
func (l *list) Add(other ref.Val) ref.Val {
	switch other := other.(type) {
	case *list:
		return &list{value.NewArray(slices.Concat(l.v.Elems(), other.v.Elems())...)}
	case traits.Lister:
		if other.Size() == types.IntZero {
			return l
		}
	}
	return l.elements().Add(other)
}

func (l *list) Get(index ref.Val) ref.Val {
	if i, ok := index.(types.Int); ok && i >= 0 && int64(i) < int64(l.v.Len()) {
		return wrap(l.v.Index(int(i)))
	}
	return l.elements().Get(index)
}

func (l *list) Contains(want ref.Val) ref.Val {
	text, ok := want.(types.String)
	if !ok {
		return l.elements().Contains(want)
	}
	for _, elem := range l.v.Elems() {
		if value.Equal(elem, value.NewString(string(text))) {
			return types.True
		}
	}
	return types.False
}

func (l *list) Equal(other ref.Val) ref.Val {
	if other, ok := other.(*list); ok {
		return types.Bool(value.Equal(l.v, other.v))
	}
	return l.elements().Equal(other)
}

// iterator walks a list. CEL requires it to be a value, but never looks at it as one.
type iterator struct {
	*list
	rest []value.Value
}

func (i *iterator) HasNext() ref.Val { return types.Bool(len(i.rest) > 0) }

func (i *iterator) Next() ref.Val {
	if len(i.rest) == 0 {
		return nil
	}
	next := wrap(i.rest[0])
	i.rest = i.rest[1:]
	return next
}
