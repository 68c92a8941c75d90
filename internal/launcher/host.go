package launcher

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

const (
	linger     = 3 * time.Second // commands in a row share one server
	usersCheck = 250 * time.Millisecond
)

// Host is the server's side of the protocol, run in the server's folder. It calls start, publishes the address,
// and returns when the last user has gone. The caller must then exit: that releases the locks.
func Host(start func() (address string, err error)) error {
	alive := flock.New(serverLock)
	defer runtime.KeepAlive(alive) // a collected file is closed, and its lock with it
	if ok, err := alive.TryLock(); !ok {
		return errors.Join(errors.New("another server has this state folder"), err)
	}
	held, err := alive.Stat()
	if err != nil {
		return err
	}
	if err := os.WriteFile(pidFile, fmt.Appendln(nil, os.Getpid()), 0o600); err != nil {
		return err
	}
	address, err := start()
	if err != nil {
		return err
	}
	if err := publish(address); err != nil {
		return err
	}

	users := flock.New(usersLock)
	for lastUsed := time.Now(); ; time.Sleep(usersCheck) {
		// With its lock's file gone, nothing would keep a second server off the database.
		if now, _ := os.Stat(serverLock); !os.SameFile(held, now) {
			return errors.New("the server's folder or its lock was deleted")
		}
		unused, err := users.TryLock()
		switch {
		case err != nil:
			return err
		case !unused:
			_ = publish(address) // those who have the address need not suffer for a full disk
			lastUsed = time.Now()
		case time.Since(lastUsed) >= linger:
			return unlessAbsent(os.Remove(addressFile))
		default:
			if err := users.Unlock(); err != nil {
				return err
			}
		}
	}
}

// publish writes the address, unless the file has it.
func publish(address string) error {
	if content, _ := os.ReadFile(addressFile); string(content) == address+"\n" {
		return nil
	}
	return os.WriteFile(addressFile, []byte(address+"\n"), 0o600)
}
