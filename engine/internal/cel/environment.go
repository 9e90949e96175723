package cel

import (
	"fmt"

	celgo "github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apimachinery/pkg/util/version"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/utils/lru"
)

// Environment is what all templates share: declarations and function bindings.
type Environment struct {
	base      *celgo.Env
	functions interpreter.Dispatcher
	patterns  *lru.Cache
}

// NewEnvironment builds the environment of a stored ValidatingAdmissionPolicy.
func NewEnvironment() (*Environment, error) {
	request, namespace := admissioncel.BuildRequestType(), admissioncel.BuildNamespaceType()
	set, err := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).Extend(environment.VersionedOptions{
		IntroducedVersion: version.MajorMinor(1, 0),
		DeclTypes:         []*apiservercel.DeclType{request, namespace},
		EnvOptions: []celgo.EnvOption{
			celgo.Variable(admissioncel.ObjectVarName, celgo.DynType),
			celgo.Variable(admissioncel.OldObjectVarName, celgo.DynType),
			celgo.Variable(admissioncel.RequestVarName, request.CelType()),
			celgo.Variable(admissioncel.NamespaceVarName, namespace.CelType()),
		},
	})
	if err != nil {
		return nil, fmt.Errorf("build the CEL environment: %w", err)
	}
	e := &Environment{base: set.StoredExpressionsEnv(), functions: interpreter.NewDispatcher(), patterns: lru.New(keptPatterns)}
	for name, function := range e.base.Functions() {
		bindings, err := function.Bindings()
		for i, binding := range bindings {
			bindings[i] = pure(name, binding)
		}
		if err == nil {
			err = e.functions.Add(bindings...)
		}
		if err != nil {
			return nil, fmt.Errorf("bind the CEL function %s: %w", name, err)
		}
	}
	return e, nil
}

const variablesType = "kubernetes.variables"

// scope is the environment of one template, whose variables are declared one by one.
type scope struct {
	variables *apiservercel.DeclType
	// Only a variable's own expression sees params, the whole constraint.
	plain, withParams *celgo.Env
	planner           interpreter.Interpreter
	environment       *Environment
}

func (e *Environment) newScope() (*scope, error) {
	s := &scope{environment: e, variables: apiservercel.NewObjectType(variablesType, map[string]*apiservercel.DeclField{})}
	provider := apiservercel.NewDeclTypeProvider(s.variables)
	provider.SetRecognizeKeywordAsFieldName(true)
	options, err := provider.EnvOptions(e.base.CELTypeProvider())
	if err != nil {
		return nil, err
	}
	s.plain, err = e.base.Extend(append(options, celgo.Variable(admissioncel.VariableVarName, s.variables.CelType()))...)
	if err != nil {
		return nil, err
	}
	if s.withParams, err = s.plain.Extend(celgo.Variable(admissioncel.ParamsVarName, celgo.DynType)); err != nil {
		return nil, err
	}
	container, values := s.plain.Container, adapter{s.plain.CELTypeAdapter()}
	attributes := interpreter.NewAttributeFactory(container, values, s.plain.CELTypeProvider())
	s.planner = interpreter.NewInterpreter(e.functions, container, s.plain.CELTypeProvider(), values, attributes)
	return s, nil
}

func (s *scope) declare(name string, t *celgo.Type) {
	s.variables.Fields[name] = apiservercel.NewDeclField(name, declType(t), true, nil, nil)
}

// declType keeps as much of a variable's type as the API server does.
func declType(t *celgo.Type) *apiservercel.DeclType {
	switch t.Kind() {
	case types.ListKind:
		return apiservercel.NewListType(declType(t.Parameters()[0]), -1)
	case types.MapKind:
		return apiservercel.NewMapType(declType(t.Parameters()[0]), declType(t.Parameters()[1]), -1)
	default:
	}
	for _, simple := range []*apiservercel.DeclType{
		apiservercel.BoolType, apiservercel.BytesType, apiservercel.DoubleType, apiservercel.DurationType,
		apiservercel.IntType, apiservercel.NullType, apiservercel.StringType, apiservercel.TimestampType, apiservercel.UintType,
	} {
		if simple.CelType().IsExactType(t) {
			return simple
		}
	}
	return apiservercel.DynType
}
