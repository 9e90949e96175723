package value

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func randomValue(random *rand.Rand, depth int) Value {
	scalars := []Value{
		NewNull(), NewBool(true), NewInt(0), NewInt(1), NewNumber("1.0"), NewInt(1 << 62), NewString(""), NewString("1.0"),
		NewString(fmt.Sprint(random.IntN(50_000))), NewString(strings.Repeat("x", random.IntN(2)*maxPooled)),
	}
	if depth == 0 || random.IntN(4) == 0 {
		return scalars[random.IntN(len(scalars))]
	}
	elems, members := make([]Value, random.IntN(4)), []Member{}
	for i := range elems {
		elems[i] = randomValue(random, depth-1)
		members = append(members, Member{scalars[random.IntN(len(scalars))], elems[i]})
	}
	switch random.IntN(3) {
	case 0:
		return NewArray(elems...)
	case 1:
		return NewSet(elems...)
	}
	return NewObject(members...)
}

func TestPoolCopiesExactly(t *testing.T) {
	var pool Pool
	random := rand.New(rand.NewPCG(1, 2))
	var values, copies []Value
	for range 20_000 {
		v := randomValue(random, 4)
		values, copies = append(values, v), append(copies, pool.Copy(v))
	}
	for i, v := range values {
		// Only the text tells 1 from 1.0.
		if !Equal(v, copies[i]) || v.String() != copies[i].String() {
			t.Fatalf("the copy of %v is %v", v, copies[i])
		}
	}
}

func TestPoolSharesEqualParts(t *testing.T) {
	const objects = 100
	var pool Pool
	probes := map[Identity]bool{}
	for i := range objects {
		v, err := ParseJSON(fmt.Sprintf(`{"name":"app-%d","probe":{"path":"/ready","ports":[80]}}`, i))
		if err != nil {
			t.Fatal(err)
		}
		probes[pool.Copy(v).Field("probe").Identity()] = true
	}
	if len(probes) != 1 {
		t.Errorf("%d equal probes were kept as %d", objects, len(probes))
	}
}
