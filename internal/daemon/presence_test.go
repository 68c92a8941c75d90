package daemon

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/history"
)

func TestAttendanceStartsAgainAfterAFailureOrAFreeze(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var a attendance
		expect := func(when string, want bool) {
			t.Helper()
			if a.hasLasted(time.Minute) != want {
				t.Errorf("%s, it has lasted a minute: %t", when, !want)
			}
		}
		for name, interrupt := range map[string]func(){
			"a failure": func() { a.note(errors.New("no answer")) },
			"a freeze":  func() { time.Sleep(2 * time.Minute) },
		} {
			for range time.Minute / history.AnnounceEvery {
				a.note(nil)
				time.Sleep(history.AnnounceEvery)
			}
			expect("before "+name, true)
			interrupt()
			expect("after "+name, false)
			a.note(nil)
			expect("on coming back from "+name, false)
		}
	})
}
