package plan

import (
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan/resolve"
)

// Schema returns the JSON Schema of mappings and tasks, from the same
// declarations that decode them.
func Schema(declarations []operator.Declaration) *property.Schema {
	reference := func(name string) *property.Schema { return &property.Schema{Ref: "#/$defs/" + name} }
	mappingFile, taskFile, session := resolve.Schemas()
	definitions := map[string]*property.Schema{"mapping": mappingFile, "task": taskFile, "session": session}
	mappingFile.Properties["session"].Ref, taskFile.Properties["session"].Ref = reference("session").Ref, reference("session").Ref
	for _, role := range []operator.Role{operator.Source, operator.Transformation, operator.Target} {
		node := &property.Schema{Type: []string{"object"}, Required: []string{"name", "type"}}
		var types []string
		for _, d := range declarations {
			if d.Role != role {
				continue
			}
			name := role.String() + "." + d.Type
			definitions[name] = property.Describe(propertiesOf(&d, &Node{definition: d.New()})...)
			definitions[name].Description = d.Help
			isOfType := &property.Schema{Required: []string{"type"}}
			isOfType.Properties = map[string]*property.Schema{"type": property.Keywords([]string{d.Type})}
			node.AllOf = append(node.AllOf, &property.Schema{If: isOfType, Then: reference(name)})
			types = append(types, d.Type)
		}
		node.Properties = map[string]*property.Schema{"type": property.Keywords(types, `\$\$`)}
		list := mappingFile.Properties[role.String()+"s"]
		definitions[role.String()] = node
		list.AnyOf, list.Type, list.Items = nil, []string{"array"}, reference(role.String())
	}
	return &property.Schema{
		Dialect: "https://json-schema.org/draft/2020-12/schema", Title: "A Riffle mapping or task", Type: []string{"object"},
		If: &property.Schema{Required: []string{"mapping"}}, Then: reference("task"), Else: reference("mapping"),
		Definitions: definitions,
	}
}
