package cel

import (
	"slices"

	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/api/resource"
	apiservercel "k8s.io/apiserver/pkg/cel"
)

// pure returns a binding of a function that leaves its operands as they are, since all requests share the
// literals and the variables that are computed at load. cel-go appends to bytes in place, and a quantity
// that is compared to one such as 1.5Gi takes on its representation, in which it is no integer.
func pure(name string, binding *functions.Overload) *functions.Overload {
	switch name {
	case operators.Add:
		return preceded(binding, func(x, y ref.Val) ref.Val {
			if bytes, ok := x.(types.Bytes); ok {
				return slices.Clip(bytes).Add(y)
			}
			return nil
		})
	case "compareTo":
		return comparing(binding, func(order int) ref.Val { return types.Int(order) })
	case "isLessThan":
		return comparing(binding, func(order int) ref.Val { return types.Bool(order < 0) })
	case "isGreaterThan":
		return comparing(binding, func(order int) ref.Val { return types.Bool(order > 0) })
	}
	return binding
}

func comparing(binding *functions.Overload, result func(order int) ref.Val) *functions.Overload {
	return preceded(binding, func(x, y ref.Val) ref.Val {
		first, second := quantityIn(x), quantityIn(y)
		if first == nil || second == nil {
			return nil
		}
		own := *first
		return result(own.Cmp(*second))
	})
}

func quantityIn(v ref.Val) *resource.Quantity {
	switch v := v.(type) {
	case apiservercel.Quantity:
		return v.Quantity
	case *apiservercel.Quantity:
		return v.Quantity
	}
	return nil
}

// preceded returns a binding of two operands that answers only where first returns nil.
func preceded(binding *functions.Overload, first functions.BinaryOp) *functions.Overload {
	both := *binding
	both.Binary = func(x, y ref.Val) ref.Val {
		if result := first(x, y); result != nil {
			return result
		} else if binding.Binary != nil {
			return binding.Binary(x, y)
		}
		return binding.Function(x, y)
	}
	return &both
}
