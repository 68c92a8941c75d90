package definition_test

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/definition"
)

func withAPI(keys, block string) (*definition.File, error) {
	return definition.Parse("t.yaml", []byte("name: t\ntype: integration\nconnections:\n  api: {"+keys+"}\nmaps:\n- name: m\n  query: {from: api.a, as: r}\n  blocks: ["+block+"]"))
}

func TestAnAPIsSecretsAreNeitherStoredNorApplied(t *testing.T) {
	const url = "url: 'https://h/v2', "
	for _, keys := range []string{
		"url: 'https://h/v2?api_key=@'", "url: 'https://@@h/v2'", url + "auth: {bearer: '@'}", url + "auth: {basic: {username: '@'}}", url + "auth: {api_key: '@'}",
		url + "auth: {basic: {username: u, password: '@'}}", url + "auth: {oauth2: {token_url: 'https://h', client_id: u, client_secret: '@'}}",
		url + "headers: {Authorization: 'Token @'}", url + "entities: {a: '/a?page_token=1&access_token=@'}", url + "headers: {X-Author-Token: '@'}",
		"url: 'https://h/list?code=@'", "url: 'https://h/list?appid=@'", "url: 'https://hooks.h/services/@'",
		url + "entities: {a: '/a?code=@'}",
	} {
		for given, outright := range map[string]bool{"CANARY": true, "${TOKEN}": false} {
			file, err := withAPI(strings.Replace(keys, "@", given, 1), "continue")
			if err != nil {
				t.Fatal(err)
			}
			stored, refusal := file.Encode(), file.CheckApplicable()
			if strings.Contains(stored, given) == outright || (refusal != nil) != outright {
				t.Errorf("%s with %s is stored as %s, and apply says %v", keys, given, stored, refusal)
			}
			if again, _ := definition.Decode(stored); again.Hash() != file.Hash() {
				t.Errorf("%s hashes otherwise once it is stored", keys)
			}
		}
	}
}

func TestAFaultyAPIOrCallIsRefused(t *testing.T) {
	for _, c := range []struct{ keys, call, want string }{
		{"auth: {}", "", "exactly one"},
		{"rate_limit: 10", "", "such as 10/s"},
		{"headers: {Host: h}", "", "sets the header"},
		{"entities: {a: 'https://other/a'}", "", "cannot name a host"},
		{"entities: {a: {paging: {cursor: next}}}", "", "go together"},
		{"entities: {a: {paging: cursor}}", "", "paging is one of"},
		{"entities: {a: {since_param: 'a=b'}}", "", "{since}"},
		{"", "path: /a", "needs method"},
		{"", "method: GET, body: r", "no body"},
		{"", "method: POST, sql: SELECT 1", "either sql"},
		{"", "method: POST, path: '/a?token=abc'", "would be stored"},
		{"", "method: POST, path: /services/qWx7Zk2PpL0aa", "would be stored"},
		{"", `method: POST, headers: {Authorization: '"abc"'}`, "would be stored"},
	} {
		if _, err := withAPI("url: 'https://h', "+c.keys, "{execute: {connection: api, "+c.call+"}}"); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s%s gave %v, want %q", c.keys, c.call, err, c.want)
		}
	}
}

func TestWhatOnlyLooksLikeASecretCanBeApplied(t *testing.T) {
	for keys, block := range map[string]string{
		"url: 'https://h/v2?page_token=a&sort_key=b&author=c&nextPageToken=d&syncToken=e'":  "continue",
		"url: 'https://h', headers: {X-Author: a, X-Partition-Key: b, X-Bypass-Cache: c}":   "continue",
		"url: 'https://h', entities: {a: '/a?continuation_token=a&$skiptoken=b&keyword=c'}": "continue",
		"url: 'sqlite:a.db'": `{let: {link: '"https://wiki/page?key=HOME"'}}`,
	} {
		file, err := withAPI(keys, block)
		if err == nil {
			err = file.CheckApplicable()
		}
		if err != nil {
			t.Errorf("%s: %v", keys, err)
		}
	}
}

func TestKeyUnderUnknownNameIsMaskedAndRefused(t *testing.T) {
	const key = "qWx7Zk2PpL0aa"
	for _, keys := range []string{
		"url: 'https://KEY:X@h/'", "url: 'https://h/in/KEY'", "url: 'https://h', headers: {X-App: KEY}",
		"url: 'https://h', auth: {basic: {username: KEY, password: '${X}'}}",
		"url: 'https://h', entities: {a: '/rest/KEY/a'}", "url: 'https://h', entities: {a: '/a?appid=KEY'}",
		"url: '${URL}' # url: https://h/in/KEY\n    ",
	} {
		file, err := withAPI(strings.Replace(keys, "KEY", key, 1), "continue")
		if err != nil {
			t.Fatal(err)
		}
		refusal := file.CheckApplicable()
		if refusal == nil || strings.Contains(file.Encode()+refusal.Error(), key) {
			t.Errorf("%s is stored as %s, and apply returns %v", keys, file.Encode(), refusal)
		}
	}
}
