package overtls

import (
	"testing"
	"time"

	"github.com/wicket-policy/wicket/bench/internal/numbered"
	"github.com/wicket-policy/wicket/test/need"
)

func TestBurstAdmitsOnlyWhatIsAllowedInTime(t *testing.T) {
	for _, c := range []struct {
		message string
		timeout time.Duration
		// want has the admitted, the late, those told to retry, and the denied.
		want [4]int64
	}{
		{`"allowed":true`, time.Hour, [4]int64{1, 0, 0, 0}},
		{`"allowed":true`, 0, [4]int64{0, 1, 0, 0}},
		{`"allowed":false,"code":429`, time.Hour, [4]int64{0, 0, 1, 0}},
		{`"allowed":false,"code":403`, time.Hour, [4]int64{0, 0, 0, 1}},
	} {
		w := workload{path: admitPath, review: []byte(numbered.Serial), timeout: c.timeout}
		b := need.Value(answering(t, gatekeeperProtocol{}, 200, c.message).burst(t.Context(), w, 1, 1, 0))(t)
		if got := [...]int64{b.admitted.Load(), b.late.Load(), b.retry.Load(), b.denied.Load()}; got != c.want {
			t.Errorf("%s within %v counts as %v, want %v", c.message, c.timeout, got, c.want)
		}
	}
}
