package functions

import (
	"math/rand/v2"
	"testing"

	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/wicket-policy/wicket/engine/internal/value"
)

func TestPlainTotalIsTheLibrarys(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	amounts := []value.Value{value.NewInt(0), value.NewInt(2), value.NewNumber("0.5"), value.NewNull()}
	for _, text := range []string{"0", "0Gi", "1", "1000m", "100m", "1Gi", "1024Mi", "1073741824", "1G", "1e9", "1.5Gi", "-1", "9E", "8Ei", "1n", "1e40", "much", "01", "+1"} {
		amounts = append(amounts, value.NewString(text))
	}
	list := func() value.Value {
		var members []value.Member
		for range random.IntN(4) {
			name := []string{"cpu", "memory", "example.com/gpu"}[random.IntN(3)]
			members = append(members, value.Pair(name, amounts[random.IntN(len(amounts))]))
		}
		return value.NewObject(members...)
	}
	resources := func() value.Value {
		return value.NewObject(value.Pair("limits", list()), value.Pair("requests", list()))
	}
	containers := func() value.Value {
		all := make([]value.Value, random.IntN(4))
		for i := range all {
			if all[i] = value.NewObject(value.Pair("resources", resources())); random.IntN(20) == 0 {
				all[i] = all[i].With("restartPolicy", value.NewString("Always"))
			}
		}
		return value.NewArray(all...)
	}
	const pods = 20_000
	plain := 0
	for range pods {
		spec := value.NewObject(value.Pair("containers", containers()), value.Pair("initContainers", containers()))
		switch random.IntN(10) {
		case 0:
			spec = spec.With("overhead", list())
		case 1:
			spec = spec.With("resources", resources())
		}
		for side, want := range map[string]value.Value{
			"requests": resourceListValue(resourcehelper.PodRequests(podOf(spec), resourcehelper.PodResourcesOptions{})),
			"limits":   resourceListValue(resourcehelper.PodLimits(podOf(spec), resourcehelper.PodResourcesOptions{})),
		} {
			if got, ok := plainTotal(spec, side); ok {
				if plain++; !value.Equal(got.value(), want) {
					t.Fatalf("%s of %v: got %v, want %v", side, spec, got.value(), want)
				}
			}
		}
	}
	if plain < pods {
		t.Errorf("only %d totals were plain", plain)
	}
}
