package replay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wicket-policy/wicket/engine"
	"github.com/wicket-policy/wicket/internal/auditlog"
	"github.com/wicket-policy/wicket/internal/private"
)

// This file makes of an entry the request that validating admission got.

func operationOf(e *auditlog.Entry) admissionv1.Operation {
	switch {
	case e.Connects():
		return admissionv1.Connect
	case strings.HasPrefix(e.Verb, "delete"):
		return admissionv1.Delete
	case e.Verb == "create", e.ResponseStatus.Code == http.StatusCreated: // An apply or a PUT can create.
		return admissionv1.Create
	}
	return admissionv1.Update
}

// cameToPolicies reports whether a request got as far as the admission policies and webhooks.
// Only quotas and the storage come after them.
func cameToPolicies(e *auditlog.Entry) bool {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(e.ResponseStatus.Message, phrase) })
	}
	switch code := e.ResponseStatus.Code; {
	case e.Succeeded(), says(`admission webhook "`, "failed calling webhook", "ValidatingAdmissionPolicy '"):
		return true
	case code == http.StatusForbidden && e.ResponseStatus.Message == "":
		// A collector has dropped the message. The body is read only after authorization.
		return e.RequestObject != nil && e.Annotations["authorization.k8s.io/decision"] != "forbid"
	case code == http.StatusForbidden:
		return says("exceeded quota", "failed quota", "insufficient quota", "status unknown for quota")
	case code == http.StatusConflict:
		return e.Verb == "create"
	case code == http.StatusTooManyRequests:
		return e.ObjectRef.Subresource == "eviction" && e.RequestObject != nil
	}
	return false
}

// responseOf returns the object that a request left behind. It has passed all mutation, and so is what was validated.
func responseOf(e *auditlog.Entry) *body {
	// These groups answer a question, which admission sees without the answer.
	if group := e.ObjectRef.APIGroup; !e.Succeeded() || group == authenticationv1.GroupName || group == authorizationv1.GroupName {
		return nil
	}
	return parseBody(e.ResponseObject)
}

// sentObject retraces the way from what the client sent to validation, for a request that has no response.
// The API server logs it with its defaults, but before any admission. It keeps the name and metadata as sent.
func (r *replay) sentObject(e *auditlog.Entry, operation admissionv1.Operation) (*body, cause) {
	switch {
	case e.RequestObject == nil:
		return nil, noBody
	case e.Verb == "patch":
		return nil, noResult
	}
	sent := parseBody(e.RequestObject)
	if sent == nil {
		return nil, invalidObject
	}
	if namespace := keyOf(e).namespace; sent.meta.Namespace != namespace {
		sent = sent.with("metadata", "namespace", namespace)
	}
	text := sent.text
	if operation == admissionv1.Create && e.ObjectRef.Subresource == "" {
		text, _ = r.engine.Private(private.Key{}).AsCreated(sent.object).MarshalJSON() // It holds only what JSON can.
	}
	options := jsonpatch.NewApplyOptions()
	options.EnsurePathExistsOnAdd = true
	for _, annotation := range webhookPatches(e) {
		var logged struct {
			Patch jsonpatch.Patch `json:"patch"`
		}
		err := json.Unmarshal([]byte(annotation), &logged)
		if err == nil {
			text, err = logged.Patch.ApplyWithOptions(text, options)
		}
		if err != nil {
			return nil, lostMutation
		}
	}
	admitted := parseBody(text)
	if admitted == nil {
		return nil, lostMutation
	}
	admitted.ref.Name, admitted.meta.Name, admitted.meta.UID = sent.ref.Name, sent.meta.Name, sent.meta.UID
	return admitted, ""
}

// webhookPatches returns the annotations in which the API server logs the patches of mutating webhooks, in their order.
func webhookPatches(e *auditlog.Entry) (annotations []string) {
	type call struct {
		round, index int
		annotation   string
	}
	var calls []call
	for name, annotation := range e.Annotations {
		if place, ok := strings.CutPrefix(name, "patch.webhook.admission.k8s.io/"); ok {
			c := call{annotation: annotation}
			if _, err := fmt.Sscanf(place, "round_%d_index_%d", &c.round, &c.index); err == nil {
				calls = append(calls, c)
			}
		}
	}
	slices.SortFunc(calls, func(a, b call) int { return cmp.Or(a.round-b.round, a.index-b.index) })
	for _, c := range calls {
		annotations = append(annotations, c.annotation)
	}
	return annotations
}

// write is what one request does to one object. old is nil if there is none, or the log has not shown it.
type write struct {
	*auditlog.Entry
	operation   admissionv1.Operation
	object, old *body
}

func (w write) subject() *body { return cmp.Or(w.object, w.old) }

// request returns what the webhook is sent.
func (w write) request() (*engine.Request, error) {
	ref, subject := w.ObjectRef, w.subject()
	kind := metav1.GroupVersionKind(subject.kind())
	resource := metav1.GroupVersionResource{Group: ref.APIGroup, Version: cmp.Or(ref.APIVersion, kind.Version), Resource: ref.Resource}
	attributes := admissionv1.AdmissionRequest{
		UID: types.UID(w.AuditID), Operation: w.operation, UserInfo: *w.Actor(), DryRun: new(w.DryRun()),
		Kind: kind, RequestKind: &kind, Resource: resource, RequestResource: &resource,
		SubResource: ref.Subresource, RequestSubResource: ref.Subresource,
		Namespace: cmp.Or(ref.Namespace, subject.ref.Namespace), Name: subject.object.Ref().Name,
	}
	attributes.Options.Raw = w.options()
	// The objects are most of the text, and would be scanned once more as part of the struct.
	head, err := json.Marshal(struct {
		admissionv1.AdmissionRequest
		Object    *struct{} `json:"object,omitempty"`
		OldObject *struct{} `json:"oldObject,omitempty"`
	}{AdmissionRequest: attributes})
	if err != nil {
		return nil, err
	}
	text := func(b *body) []byte {
		if b == nil {
			return []byte("null")
		}
		return b.text
	}
	return engine.ParseAdmissionReview(slices.Concat(
		[]byte(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"object":`), text(w.object),
		[]byte(`,"oldObject":`), text(w.old), []byte(","), head[1:], []byte("}")))
}

func (w write) options() []byte {
	if w.operation == admissionv1.Delete && w.RequestObject != nil {
		return w.RequestObject
	}
	kind := map[admissionv1.Operation]string{admissionv1.Create: "CreateOptions", admissionv1.Update: "UpdateOptions", admissionv1.Delete: "DeleteOptions"}[w.operation]
	query := w.Query()
	text, _ := json.Marshal(metav1.CreateOptions{ // It has only strings.
		TypeMeta: metav1.TypeMeta{APIVersion: metav1.SchemeGroupVersion.String(), Kind: kind},
		DryRun:   query["dryRun"], FieldManager: query.Get("fieldManager"), FieldValidation: query.Get("fieldValidation"),
	})
	return text
}
