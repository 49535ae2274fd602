package config

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// dataDir is the directory of a root into which init installs.
const dataDir = ".terraform"

// IsInstalled reports whether a file or directory lies among the modules that init has installed.
// Those are read, and never edited. The path has its symlinks resolved.
func IsInstalled(path string) bool { return installingRoot(path) != "" }

// IsInstalled reports whether init has installed the module: it is remote, or a local module of a remote one.
func (m *Module) IsInstalled() bool { return IsInstalled(m.Dir) }

// installingRoot is the root under whose .terraform/modules a path lies, or "".
func installingRoot(path string) string {
	const separator = string(filepath.Separator)
	at := strings.LastIndex(path, separator+dataDir+separator+"modules"+separator)
	if at < 0 {
		return ""
	}
	return filepath.Clean(path[:at+len(separator)])
}

// remoteCall is what decides which installed module a call gets.
type remoteCall struct {
	caller     string // the directory of the module that makes it
	name       string
	source     remoteSource
	constraint string
}

// remoteCall is false unless b calls a remote module, by a source and a version that are literals.
func (b *Block) remoteCall() (remoteCall, bool) {
	source, _ := b.Attr("source").literalString()
	if source == "" || !b.IsCall() || isLocalSource(source) {
		return remoteCall{}, false
	}
	constraint, isLiteral := b.Attr("version").literalString()
	if b.Attr("version") != nil && !isLiteral {
		return remoteCall{}, false
	}
	return remoteCall{caller: b.Module.Dir, name: b.Name(), source: parseRemoteSource(source), constraint: constraint}, true
}

// ResolvedDir is the directory of the module that a call names, whether local or installed, or "".
func (b *Block) ResolvedDir() string {
	if dir := b.CalleeDir(); dir != "" {
		return dir
	}
	return b.installedDir()
}

// NeedsInit reports whether b calls a remote module that is not installed, or whose copies differ.
func (b *Block) NeedsInit() bool {
	_, isRemote := b.remoteCall()
	return isRemote && b.installedDir() == ""
}

// HasDifferingCopies reports whether the module that b calls is installed in several versions, none of
// which holds for every root. Such a module is not read.
func (b *Block) HasDifferingCopies() bool { return b.Module.tree.differ(b.installedCopies()) }

func (b *Block) installedDir() string {
	copies := b.installedCopies()
	if len(copies) == 0 || b.Module.tree.differ(copies) {
		return ""
	}
	return copies[0].dir
}

// installedCopies lists what the roots above a call have installed for it.
func (b *Block) installedCopies() (copies []manifestEntry) {
	roots := b.Module.tree.initialisedRoots(b.Module.Dir)
	if len(roots) == 0 {
		return nil
	}
	call, isRemote := b.remoteCall()
	if !isRemote {
		return nil
	}
	for _, root := range roots {
		copies = append(copies, b.Module.tree.manifest(root).matching(call)...)
	}
	return copies
}

func (t *Tree) differ(copies []manifestEntry) bool {
	return len(copies) > 1 && slices.ContainsFunc(copies, func(e manifestEntry) bool { return t.digest(e) != t.digest(copies[0]) })
}

// initialisedRoots lists the roots whose manifests may hold the calls of a module.
func (t *Tree) initialisedRoots(dir string) []string {
	if root := installingRoot(dir); root != "" {
		return []string{root}
	}
	if !t.hasDataDirs {
		return nil
	}
	return t.rootsAbove.get(dir, func() []string {
		return slices.DeleteFunc(Reachable([]string{dir}, t.MayCall), func(root string) bool {
			return !t.dir(root).hasDataDir || len(t.manifest(root)) == 0
		})
	})
}

// digest stands for the version and the code of an installed module and of all that it calls. The
// source alone does not tell two copies apart, since a branch moves.
func (t *Tree) digest(top manifestEntry) string {
	return t.digests.get(top, func() string {
		hash := sha256.New()
		for _, e := range t.manifest(installingRoot(top.dir)).below(top) {
			fmt.Fprintf(hash, "%q %q\n", strings.TrimPrefix(e.key, top.key), e.version)
			d := t.dir(e.dir)
			for _, name := range d.Names {
				fmt.Fprintf(hash, "%q %x\n", name, sha256.Sum256(t.source(d, name)))
			}
		}
		return string(hash.Sum(nil))
	})
}

// memo computes the value of each key once. It is safe for concurrent use.
type memo[K comparable, V any] struct{ values sync.Map }

func (m *memo[K, V]) get(key K, compute func() V) V {
	value, known := m.values.Load(key)
	if !known {
		value, _ = m.values.LoadOrStore(key, sync.OnceValue(compute))
	}
	return value.(func() V)()
}
