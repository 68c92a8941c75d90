package limits

import (
	"fmt"
	"testing"
	"time"
)

func TestLimitsThatNoPoolCouldKeepAreRefused(t *testing.T) {
	for l, want := range map[Limits]string{
		{MaxIdle: 2, MaxActive: 2}:                                "<nil>",
		{MaxIdle: -1, MaxActive: 2, MaxWait: -1, IdleTimeout: -1}: "<nil>",
		{MaxIdle: 50, MaxActive: -1}:                              "<nil>",
		{MaxIdle: 5, MaxActive: 2}:                                "max_idle (5) may not exceed max_active (2)",
		{}:                                                        "max_active is 0, but must be at least 1, or -1 for no limit",
		{MaxActive: -2}:                                           "max_active is -2, but must be at least 1, or -1 for no limit",
		{MaxIdle: -2, MaxActive: 1}:                               "max_idle is -2, but must be at least 0, or -1 for no limit",
		{MaxActive: 1, MaxWait: -time.Second}:                     "max_wait is -1s, but must be at least 0, or -1 for no limit",
		{MaxActive: 1, IdleTimeout: -time.Second}:                 "idle_timeout is -1s, but must be at least 0, or -1 for no limit",
	} {
		if got := fmt.Sprint(l.Validate()); got != want {
			t.Errorf("%+v gives %s, want %s", l, got, want)
		}
	}
}
