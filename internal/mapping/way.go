package mapping

import (
	"cmp"
	"slices"

	"github.com/sluice/sluice/internal/connector"
)

// way is how a Map's records are taken.
type way struct {
	// single, if set, says why a window is never more than one record: the footprint cannot show what one would touch.
	single string
	// apart says that each record is committed by itself too.
	apart bool
}

func (w *way) singly(because string) { w.single = cmp.Or(w.single, because) }

func (w *way) separately(because string) {
	if !w.apart {
		w.single, w.apart = because, true
	}
}

// survey works out, once all Blocks are compiled, how their tables bear on each other.
func (p *program) survey() {
	for _, t := range p.tables {
		if t.writes {
			t.routeUniques()
		}
	}
	for _, t := range p.tables {
		p.routeParents(t)
	}
	for _, t := range p.tables {
		for _, r := range t.routes {
			t.watched = union(t.watched, r.places)
		}
		p.judge(t)
	}
	// A trigger, a view or a statement may link any two tables of a database, and one session cannot see another's open transaction.
	for _, t := range p.tables {
		for _, other := range p.tables {
			if p.way.single != "" && t.writes && other.entity.Database == t.entity.Database && other.link.within != t.link.within {
				p.way.separately(p.way.single)
			}
		}
	}
}

// routeUniques leaves out an index on which the Map can cause no clash, such as one on an id that the database makes up.
func (t *table) routeUniques() {
	for _, unique := range t.entity.Unique {
		places := connector.Indexes(t.columns, unique)
		if overlap(places, t.set) || slices.ContainsFunc(t.pick(places), isGenerated) {
			t.route(places, true)
		}
	}
}

func isGenerated(c connector.Column) bool { return c.Generated }

func (p *program) routeParents(child *table) {
	for _, reference := range child.entity.References {
		at := slices.IndexFunc(p.tables, func(t *table) bool { return t.entity.ID == reference.Parent && t.writes })
		if at < 0 {
			continue
		}
		t := p.tables[at]
		to := connector.Indexes(t.columns, reference.To)
		if overlap(to, t.changed) {
			p.way.singly("it changes a column of " + t.name + " that " + child.name + " refers to")
		}
		if !child.writes {
			continue
		}
		if child.link.within != t.link.within {
			p.way.separately(child.name + " refers to " + t.name + ", and one connection does not see what the other has yet to commit")
		}
		link := parent{route: t.route(to, true)}
		for _, at := range link.route.places {
			link.places = append(link.places, connector.Index(child.columns, reference.Columns[slices.Index(to, at)]))
		}
		child.parents, child.watched = append(child.parents, link), union(child.watched, link.places)
	}
}

func (p *program) judge(t *table) {
	e := t.entity
	switch {
	case !t.writes:
		if e.Borrows && p.writesTo(e.Database) {
			p.way.singly("it reads " + t.name + ", which may show what the Map writes")
		}
	case t.link.within != p.sessions.ledger && (t.unrepeatable || t.reads || e.Hides != ""):
		p.addSecondary(t.link, t.name+" is in a second database, which commits with each record")
	case e.Hides != "":
		p.way.singly(t.name + " " + e.Hides)
	case e.Referred && (t.deletes || overlap(t.changed, connector.Indexes(t.columns, e.Key))):
		p.way.singly("it deletes rows of " + t.name + " or changes their keys, and other rows refer to them")
	case t.renames && slices.ContainsFunc(t.pick(t.watched), isGenerated): // the row could not surely be found again, to see them
		p.way.singly("it changes a column of " + t.name + " that it matches, and generated columns may change with it")
	}
}

// bounded reports whether the scan needs an end. Any write to the source's database may add to it, through a view, a trigger or a statement.
func (p *program) bounded() bool {
	return p.source.query.Contended || p.writesTo(p.source.entity.Database)
}

func (p *program) writesTo(database string) bool {
	return slices.ContainsFunc(p.tables, func(t *table) bool { return t.writes && t.entity.Database == database })
}
