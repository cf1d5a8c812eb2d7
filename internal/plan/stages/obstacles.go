package stages

import (
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
)

// refuseObstacles reports all that only the local engine can do.
func refuseObstacles(p *plan.Plan) {
	if p.CommitsTransactions {
		p.Errorf(p.Settings.At("commit"), `"commit": "transaction" cannot run on Spark, where targets change only once `+
			`the whole job has succeeded; set commit to end, or use the local engine`)
	}
	for _, n := range p.Nodes {
		for _, o := range obstaclesOf(n) {
			p.Errorf(o.At, "%s cannot run on Spark, since %s; %s, or use the local engine", n.Name, o.Cause, o.Cure)
		}
		if n.Role == operator.Source && len(n.Outputs) > 0 {
			refuseUnknownTypes(p, n)
		}
	}
}

func obstaclesOf(n *plan.Node) (obstacles []operator.Obstacle) {
	if len(n.After) > 0 {
		obstacles = append(obstacles, operator.Obstacle{
			At: n.AfterAt(), Cause: "no target is written before all tasks have ended",
			Cure: "move it to a second mapping in place of after",
		})
	}
	if len(n.Parts) > 0 {
		obstacles = append(obstacles, n.Parts[0].Division.LocalOnly...)
	}
	return obstacles
}

// refuseUnknownTypes is for the fields that a local source would check as it reads.
// A task does not know what later stages compare.
func refuseUnknownTypes(p *plan.Plan, source *plan.Node) {
	for _, f := range source.Outputs[0].Stream().Schema {
		for _, unknown := range f.UnknownTypes() {
			if unknown.IsCompared && unknown.IsCheckedOnRead {
				unknown.IsCheckedOnRead = false
				p.Errorf(source.Properties().Position, "%v", unknown.Compare())
			}
		}
	}
}
