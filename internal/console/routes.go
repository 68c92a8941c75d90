package console

import (
	"github.com/sluice/sluice/internal/access"
	"github.com/sluice/sluice/internal/control"
	"github.com/sluice/sluice/internal/definition"
)

// route is a page or an action, and the least role that may use it. The roles are the API's.
type route struct {
	pattern string
	role    access.Role
	serve   func(*visit) error
	// largestForm is 0 for the usual limit.
	largestForm int64
}

// anybody is for what logging in needs. It is not the empty Role, so that a route which names none is closed.
const anybody access.Role = "anybody"

// largestDefinition allows for a form's encoding, in which a line break takes six bytes.
const largestDefinition = 6*definition.MaxFileSize + largestForm

func (c *Console) routes() []route {
	const viewer, operator, admin = access.Viewer, access.Operator, access.Admin
	return []route{
		{"GET /login", anybody, c.loginPage, 0},
		{"POST /login", anybody, c.logIn, 0},
		{"GET " + control.LinkPath + "{secret}", anybody, c.welcomePage, 0},
		{"POST " + control.LinkPath + "{secret}", anybody, c.welcome, 0},
		{"POST /logout", anybody, c.logOut, 0}, // the login may have ended under the page
		{"GET /account", viewer, c.accountPage, 0},
		{"POST /account", viewer, c.changePassword, 0},

		{"GET /{$}", viewer, func(v *visit) error { return v.redirect("/solutions") }, 0},
		{"GET /solutions", viewer, c.solutionsPage, 0},
		{"POST /solutions/{name}/start", operator, c.start, 0},
		{"POST /solutions/{name}/resume", operator, c.resume, 0},
		{"POST /solutions/{name}/stop", operator, c.stop, 0},
		{"POST /solutions/{name}/force", operator, c.force, 0},
		{"POST /solutions/{name}/pause", operator, c.pause, 0},
		{"POST /solutions/{name}/unpause", operator, c.unpause, 0},
		{"POST /solutions/{name}/remove", admin, c.remove, 0},

		{"GET /solutions/{name}", viewer, c.editorPage, 0},
		{"GET /solutions/{name}/revisions", viewer, c.revisionsPage, 0},
		{"POST /solutions/{name}/check", admin, c.check, largestDefinition},
		{"POST /solutions/{name}", admin, c.save, largestDefinition},
		{"GET /new", admin, c.editorPage, 0},
		{"POST /new/check", admin, c.check, largestDefinition},
		{"POST /new", admin, c.save, largestDefinition},

		{"GET /history", viewer, c.historyPage, 0},
		{"GET /history.csv", viewer, c.export, 0},
		{"GET /solutions/{name}/history", viewer, c.historyPage, 0},
		{"GET /runs/{id}", viewer, c.runPage, 0},

		{"GET /solutions/{name}/failed", operator, c.failedPage, 0},
		{"POST /solutions/{name}/reprocess", operator, c.reprocess, 0},
		{"POST /solutions/{name}/dismiss", operator, c.dismiss, 0},

		{"GET /packages", viewer, c.packagesPage, 0},
		{"GET /packages/{name}", viewer, c.editorPage, 0},
		{"GET /packages/{name}/revisions", viewer, c.revisionsPage, 0},
		{"GET /packages/{name}/failed", operator, c.failedPage, 0},
		{"POST /packages/{name}/reprocess", operator, c.reprocessMessages, 0},
		{"GET /packages/{name}/pooling", viewer, c.poolingPage, 0},
		{"POST /packages/{name}/pooling/check", admin, c.checkLimits, 0},
		{"POST /packages/{name}/pooling", admin, c.saveLimits, 0},
		{"POST /packages/{name}/clear", operator, c.clearPool, 0},

		{"GET /agents", viewer, c.agentsPage, 0},
		{"GET /users", admin, c.usersPage, 0},
		{"POST /users", admin, c.addUser, 0},
		{"POST /users/role", admin, c.changeRole, 0},
		{"POST /users/link", admin, c.createLink, 0},
		{"POST /users/remove", admin, c.removeUser, 0},
		{"POST /tokens", admin, c.createToken, 0},
		{"POST /tokens/revoke", admin, c.revokeToken, 0},
	}
}
