package api

import (
	"context"
	"net/http"

	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
)

// UserRequest is the body that adds a user or changes a role.
type UserRequest struct {
	Email string      `json:"email"`
	Role  access.Role `json:"role" enum:"viewer,operator,admin"`
}

// RoleRequest is the body that changes an existing user's role.
type RoleRequest struct {
	Role access.Role `json:"role" enum:"viewer,operator,admin"`
}

// TokenRequest is the body that makes a token.
type TokenRequest struct {
	Email   string `json:"email" doc:"Whose it is."`
	Package string `json:"package,omitempty" doc:"Makes a token that opens only this package's services."`
}

func (s server) userRoutes() {
	handle(s, route{method: http.MethodGet, path: "/users", id: "listUsers", summary: "List the users", role: access.Admin},
		func(ctx context.Context, in *struct{ Paging }) (*page[control.User], error) {
			return pageOf(in.Paging, func(p control.Page) (control.List[control.User], error) { return s.Users(ctx, p) })
		})
	handle(s, route{method: http.MethodPost, path: "/users", id: "saveUser", summary: "Add a user, or change their role", role: access.Admin},
		func(ctx context.Context, in *struct{ Body UserRequest }) (*reply[control.User], error) {
			return answer(s.SaveUser(ctx, caller(ctx), in.Body.Email, in.Body.Role))
		})
	handle(s, route{
		method: http.MethodPost, path: "/users/{email}/role", id: "changeRole", summary: "Change an existing user's role",
		role: access.Admin,
	}, func(ctx context.Context, in *struct {
		Email string `path:"email"`
		Body  RoleRequest
	}) (*reply[control.User], error) {
		return answer(s.ChangeRole(ctx, caller(ctx), in.Email, in.Body.Role))
	})
	handle(s, route{method: http.MethodDelete, path: "/users/{email}", id: "removeUser", summary: "Remove a user and their tokens", role: access.Admin},
		func(ctx context.Context, in *struct {
			Email string `path:"email"`
		}) (*struct{}, error) {
			return &struct{}{}, s.RemoveUser(ctx, caller(ctx), in.Email)
		})
	handle(s, route{
		method: http.MethodPost, path: "/users/{email}/link", id: "createLink", summary: "Make a one-time link at which a user chooses a password",
		role: access.Admin, status: http.StatusCreated,
	}, func(ctx context.Context, in *struct {
		Email string `path:"email"`
	}) (*reply[control.Link], error) {
		return answer(s.CreateLink(ctx, in.Email))
	})
	handle(s, route{method: http.MethodGet, path: "/tokens", id: "listTokens", summary: "List the tokens, without their secrets", role: access.Admin},
		func(ctx context.Context, in *struct{ Paging }) (*page[control.Token], error) {
			return pageOf(in.Paging, func(p control.Page) (control.List[control.Token], error) { return s.Tokens(ctx, p) })
		})
	handle(s, route{method: http.MethodPost, path: "/tokens", id: "createToken", summary: "Make a token, which is shown this once", role: access.Admin, status: http.StatusCreated},
		func(ctx context.Context, in *struct{ Body TokenRequest }) (*reply[control.Token], error) {
			return answer(s.CreateToken(ctx, in.Body.Email, in.Body.Package))
		})
	handle(s, route{method: http.MethodDelete, path: "/tokens/{id}", id: "revokeToken", summary: "Revoke a token", role: access.Admin},
		func(ctx context.Context, in *struct {
			ID string `path:"id"`
		}) (*struct{}, error) {
			return &struct{}{}, s.RevokeToken(ctx, in.ID)
		})
}
