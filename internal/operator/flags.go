package operator

// Flags says which update flags, beside DD_INSERT, some rows may have.
type Flags struct{ Update, Delete bool }

// flagsByNode holds what each node that sets the update flag may set it to.
type flagsByNode map[string]Flags

func (b *Binder) flagsByNode() flagsByNode {
	return *Shared(b.Session, "update flags", func() *flagsByNode { return &flagsByNode{} })
}

// SetsFlags is called by a node that replaces the update flag of its rows.
func (b *Binder) SetsFlags(flags Flags) { b.flagsByNode()[b.Name] = flags }

// ArrivingFlags returns the flags that may reach a node whose input has the update flag.
func (b *Binder) ArrivingFlags() Flags {
	byNode := b.flagsByNode()
	setters := b.Nearest(func(node string) bool {
		_, sets := byNode[node]
		return sets
	})
	if setters == nil {
		return Flags{Update: true, Delete: true}
	}
	var all Flags
	for _, node := range setters {
		all.Update = all.Update || byNode[node].Update
		all.Delete = all.Delete || byNode[node].Delete
	}
	return all
}
