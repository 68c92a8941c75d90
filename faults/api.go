package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"

	"github.com/sluice/sluice/internal/testenv/remote"
)

type user struct{ email, token string }

func (r *round) addUsers() {
	for _, email := range []string{"dana@example.com", "kim@example.com"} {
		r.run("user", "add", email, "--role", "admin")
		r.users = append(r.users, user{email: email, token: r.run("token", "create", email)})
	}
}

// reach spreads requests over the processes that no fault has, as a load balancer would. If there is none, the URL is empty.
//
// A request is never given up on: one that a frozen process took could otherwise act long after its sender had moved on.
func reach(servers []*server, path string, as user) remote.Client {
	for _, i := range rand.Perm(len(servers)) {
		if _, url := servers[i].current(); !servers[i].taken.Load() {
			return remote.Client{URL: url + path, Token: as.token}
		}
	}
	return remote.Client{}
}

func (r *round) api(as user) remote.Client {
	c := reach(r.clouds, "/api/v1", as)
	c.HTTP = &http.Client{Transport: apiWatch{r}}
	return c
}

// apiWatch expects 503 for an outage, which tells a caller to try again. 500 would blame Sluice itself.
type apiWatch struct{ *round }

func (w apiWatch) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusInternalServerError {
		w.violate(trueAnswers, "%s %s got 500", request.Method, request.URL.Path)
	}
	return response, err
}

// get asks until there is an answer.
func get[T any](r *round, path string) (result T, ok bool) {
	ok = r.eventually(nothingStuck, "GET "+path, func() (err error) {
		result, err = remote.Call[T](r.settled, r.api(r.users[0]), "GET "+path, "")
		return err
	})
	return result, ok
}

func (r *round) apply(name, definition string) bool {
	return r.eventually(nothingStuck, "apply "+name, func() error {
		answer, err := r.api(r.users[0]).Send(r.settled, "PUT /solutions/"+name, definition)
		if err == nil && answer.Status >= http.StatusMultipleChoices {
			err = errors.New(answer.Body)
		}
		if answer.Status == http.StatusUnprocessableEntity {
			r.must(fmt.Errorf("apply %s: %w\n%s", name, err, definition))
		}
		return err
	})
}
