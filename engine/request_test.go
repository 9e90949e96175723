package engine_test

import (
	"strings"
	"testing"

	"github.com/wicket-policy/wicket/engine"
)

func admissionReview(request string) []byte {
	return []byte(`{"apiVersion": "admission.k8s.io/v1beta1", "kind": "AdmissionReview", "request": {` + request + `}}`)
}

func TestRegoSeesGatekeepersInput(t *testing.T) {
	e := load(t, engine.Options{}, template("Echo", `violation contains {"msg": json.marshal(input.review)}`), constraint("Echo", "c", ""))
	const (
		object    = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p","namespace":"shop"}}`
		kind      = `"kind":{"group":"","kind":"Pod","version":"v1"}`
		resource  = `"resource":{"group":"","resource":"","version":""}`
		namespace = `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"shop"}}`
	)
	e.UpdateInventory(objects(t, namespace), nil)
	for name, test := range map[string]struct {
		request *engine.Request
		point   engine.Point
		want    string
	}{
		"a plain object in gator": {engine.ObjectRequest(objects(t, object)[0]), engine.Gator, `{` + kind + `,"name":"p","namespace":"shop","namespaceObject":{},` +
			`"object":` + object + `,"oldObject":null,"operation":"","options":null,` + resource + `,"uid":"","userInfo":{}}`},
		"DELETE": {must(engine.ParseAdmissionReview(admissionReview(kind + `,"uid":"u","operation":"DELETE","namespace":"shop","dryRun":false,` +
			`"userInfo":{"username":"ann"},"unknown":1,"oldObject":` + object))), engine.Webhook,
			`{"dryRun":false,` + kind + `,"namespace":"shop","namespaceObject":` + namespace + `,"object":` + object + `,"oldObject":` + object +
				`,"operation":"DELETE","options":null,` + resource + `,"uid":"u","userInfo":{"username":"ann"}}`},
		"CONNECT": {must(engine.ParseAdmissionReview(admissionReview(`"operation":"CONNECT","subResource":"exec","object":{"kind":"PodExecOptions"}`))), engine.Webhook,
			`{"kind":{"group":"","kind":"PodExecOptions","version":""},"namespaceObject":{},"object":{"kind":"PodExecOptions"},"oldObject":null,"operation":"CONNECT",` +
				`"options":null,` + resource + `,"subResource":"exec","uid":"","userInfo":{}}`},
		"what a client leaves out": {must(engine.ParseAdmissionReview(admissionReview(`"object":` + object))), engine.Webhook,
			`{` + kind + `,"name":"p","namespace":"shop","namespaceObject":` + namespace + `,"object":` + object + `,"oldObject":null,"operation":"",` +
				`"options":null,` + resource + `,"uid":"","userInfo":{}}`},
		"a Namespace has no namespace": {must(engine.ParseAdmissionReview(admissionReview(`"kind":{"kind":"Namespace"},"namespace":"shop","object":` + namespace))), engine.Webhook,
			`{"kind":{"group":"","kind":"Namespace","version":""},"name":"shop","namespaceObject":{},"object":` + namespace + `,"oldObject":null,"operation":"","options":null,` +
				resource + `,"uid":"","userInfo":{}}`},
	} {
		t.Run(name, func(t *testing.T) { expect(t, review(t, e, test.request, test.point).Findings, "deny c: "+test.want) })
	}
}

func TestMalformedReviewsNameTheCause(t *testing.T) {
	for body, want := range map[string]string{
		`{"kind": `:       "invalid JSON at byte 9",
		`{"kind": "Pod"}`: "want an AdmissionReview",
		`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}`:        "has no request",
		string(admissionReview(`"operation": "CREATE"`)):                          "neither object nor oldObject",
		string(admissionReview(`"operation": "DELETE", "object": {"kind": "A"}`)): "oldObject cannot be nil for DELETE operations",
		string(admissionReview(`"operation": "create", "object": {"kind": "A"}`)): `request.operation is "create"`,
		string(admissionReview(`"object": []`)):                                   "request.object: got array, want an object",
		string(admissionReview(`"object": {}`)):                                   "request.object: kind is missing",
		string(admissionReview(`"namespace": 1, "object": {"kind": "A"}`)):        "request.namespace: got number, want string",
	} {
		if _, err := engine.ParseAdmissionReview([]byte(body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", body, err, want)
		}
	}
}
