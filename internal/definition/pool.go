package definition

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/pool/limits"
)

// Unlimited is the Count or Patience that sets no limit.
const Unlimited = limits.Unlimited

// Pool is a package's limits as its file gives them. Solution.Limits fills in the defaults.
type Pool struct {
	MaxIdle     *Count    `json:"max_idle,omitempty"`
	MaxActive   *Count    `json:"max_active,omitempty"`
	MaxWait     *Patience `json:"max_wait,omitempty"`
	IdleTimeout *Patience `json:"idle_timeout,omitempty"`
}

// Limits returns the package's Pool with its defaults.
func (s Solution) Limits() limits.Limits {
	p := cmp.Or(s.Pool, &Pool{})
	active, idle := *cmp.Or(p.MaxActive, new(Count(10))), Count(10)
	if active != Unlimited {
		idle = min(idle, active)
	}
	return limits.Limits{
		MaxIdle: int(*cmp.Or(p.MaxIdle, &idle)), MaxActive: int(active),
		MaxWait:     time.Duration(*cmp.Or(p.MaxWait, new(Patience(10*time.Second)))),
		IdleTimeout: time.Duration(*cmp.Or(p.IdleTimeout, new(Patience(10*time.Minute)))),
	}
}

// Count is a number of requestors, or Unlimited.
type Count int

// mostRequestors is far beyond what any database admits.
const mostRequestors = 100_000

// MarshalText implements encoding.TextMarshaler.
func (c Count) MarshalText() ([]byte, error) { return strconv.AppendInt(nil, int64(c), 10), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Count) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	if *c = Count(n); err != nil || n < Unlimited || n > mostRequestors {
		return errors.New("write a whole number up to " + strconv.Itoa(mostRequestors) + ", or -1 for no limit")
	}
	return nil
}

// Patience is a Duration that may be Unlimited, and whose bare number is seconds.
type Patience time.Duration

func (p Patience) String() string {
	if p == Unlimited {
		return "-1"
	}
	return Duration(p).String()
}

// MarshalText implements encoding.TextMarshaler.
func (p Patience) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Patience) UnmarshalText(text []byte) error {
	switch s := string(text); {
	case s == "-1":
		*p = Unlimited
		return nil
	case strings.HasPrefix(s, "-"):
		return errors.New("the only negative time is -1, for no limit")
	case strings.Trim(s, "0123456789.") == "":
		text = []byte(s + "s")
	}
	return (*Duration)(p).UnmarshalText(text)
}
