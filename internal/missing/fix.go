package missing

import (
	"bytes"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
)

func (c *cause) replaced() (dead []*deadBlock) {
	for _, s := range c.statements {
		for _, d := range s.replaces {
			if c.class != edit.None && !slices.ContainsFunc(dead, func(other *deadBlock) bool { return other.block == d.block }) {
				dead = append(dead, d)
			}
		}
	}
	return dead
}

// write adds the blocks to a fix, with what they do in each environment. A block that the user got
// wrong is corrected where it stands.
func (c *cause) write(fix *edit.Fix) {
	if c.class == edit.None {
		return
	}
	dead := c.replaced()
	var homes []*config.Module
	added, all := map[string][]addrs.Move{}, map[string][]addrs.Move{}
	for _, s := range c.statements {
		if s.addMigrations(fix); s.isRepeat {
			continue
		}
		if all[s.home.Dir] == nil {
			homes = append(homes, s.home)
		}
		all[s.home.Dir] = append(all[s.home.Dir], s.written)
		fix.Claim(s.destination().Header()) // a re-key of that block must see these moves
		i := slices.IndexFunc(dead, func(d *deadBlock) bool { return d.block.Module.Dir == s.home.Dir && slices.Contains(s.replaces, d) })
		if i < 0 {
			added[s.home.Dir] = append(added[s.home.Dir], s.written)
			continue
		}
		fix.Replace(dead[i].block.Attr("from").Root().Span(), s.written.From.String())
		fix.Replace(dead[i].block.Attr("to").Root().Span(), s.written.To.String())
		dead = slices.Delete(dead, i, i+1)
	}
	for _, d := range dead {
		remove(fix, d.block)
	}
	for _, home := range homes {
		path, base := home.MovedFile()
		fix.MovedBlocks = append(fix.MovedBlocks, edit.MovedBlocks{Path: path, Moves: all[home.Dir]})
		if moves := added[home.Dir]; moves != nil {
			fix.Append(path, base, hclgen.Moved(moves))
		}
	}
}

// remove takes out a block with the blank lines after it.
func remove(fix *edit.Fix, b *config.Block) {
	span := b.Span()
	rest := b.File.Src[span.End:]
	fix.Claim(span)
	fix.Edits = append(fix.Edits, edit.Delete(b.File.Path, b.File.Src, span.Start, span.End+len(rest)-len(bytes.TrimLeft(rest, "\r\n"))))
}

func (s *statement) addMigrations(fix *edit.Fix) {
	add := func(environment string) {
		i := slices.IndexFunc(fix.Migrations, func(m edit.Migration) bool { return m.Root == s.home.Dir && m.Environment == environment })
		if i < 0 {
			i, fix.Migrations = len(fix.Migrations), append(fix.Migrations, edit.Migration{Root: s.home.Dir, Environment: environment})
		}
		if move, m := relative(s.Move, s.depth), &fix.Migrations[i]; len(m.Moves) == 0 || m.Moves[len(m.Moves)-1] != move {
			m.Moves = append(m.Moves, move)
		}
	}
	switch {
	case s.isRepeat:
	case s.isGeneral || len(s.pairs) == 0:
		add(edit.AnyEnvironment)
	default:
		for _, p := range s.pairs {
			add(p.world.name)
		}
	}
}
