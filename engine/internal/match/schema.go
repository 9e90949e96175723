package match

import "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

type props = apiextensions.JSONSchemaProps

// Schema provides the schema of spec.match to the constraint framework.
type Schema struct{}

// MatchSchema returns the OpenAPI schema of a Spec.
func (Schema) MatchSchema() apiextensions.JSONSchemaProps {
	text := props{Type: "string"}
	wildcard := props{Type: "string", Pattern: `^\*?[-:a-z0-9]*\*?$`}
	requirement := object(map[string]props{"key": text, "operator": text, "values": list(text)})
	requirement.Required = []string{"key", "operator"}
	selector := object(map[string]props{
		"matchExpressions": list(requirement),
		"matchLabels": {
			Type:                 "object",
			AdditionalProperties: &apiextensions.JSONSchemaPropsOrBool{Allows: true, Schema: &text},
		},
	})
	return object(map[string]props{
		"kinds": describe("The API groups and kinds to match. An empty list or * means any.",
			list(object(map[string]props{"apiGroups": list(text), "kinds": list(text)}))),
		"scope":              describe("Cluster, Namespaced or *.", text),
		"namespaces":         describe("Match only in these namespaces. A name may start or end with *.", list(wildcard)),
		"excludedNamespaces": describe("Never match in these namespaces. A name may start or end with *.", list(wildcard)),
		"labelSelector":      describe("Selects by the object's labels.", selector),
		"namespaceSelector":  describe("Selects by the labels of the object's namespace.", selector),
		"name":               describe("The object's name. It may start or end with *.", wildcard),
		"source": describe("Whether to match applied objects, derived ones, or all.", props{
			Type: "string",
			Enum: []apiextensions.JSON{string(All), string(Generated), string(Original)},
		}),
	})
}

func object(fields map[string]props) props { return props{Type: "object", Properties: fields} }

func list(item props) props {
	return props{Type: "array", Items: &apiextensions.JSONSchemaPropsOrArray{Schema: &item}}
}

func describe(description string, p props) props {
	p.Description = description
	return p
}
