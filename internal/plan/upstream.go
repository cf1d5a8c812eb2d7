package plan

// Nearest implements operator.Planner.
func (p *partPlanner) Nearest(isWanted func(node string) bool) (found []string) {
	seen := map[*Part]bool{}
	var visit func(*Part)
	visit = func(part *Part) {
		for _, edge := range part.Inputs {
			if edge.IsReference || seen[edge.From] {
				continue
			}
			seen[edge.From] = true
			if isWanted(edge.From.Name) {
				found = append(found, edge.From.Name)
			} else {
				visit(edge.From)
			}
		}
	}
	visit(p.part)
	return found
}
