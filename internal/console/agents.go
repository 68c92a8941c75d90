package console

import "github.com/sluice/sluice/internal/control"

func (c *Console) agentsPage(v *visit) error {
	agents, err := c.Control.Agents(v.ctx)
	if err != nil {
		return err
	}
	return v.show("agents", struct {
		frame
		Agents []control.Agent
	}{v.frame("Agents", "/agents", calm), agents})
}
