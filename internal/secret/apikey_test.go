package secret

import "testing"

func TestRedactURLMasksKeysUnderAnyName(t *testing.T) {
	for url, expected := range map[string]string{
		"http://h/list?code=letmein":                       "http://h/list?code=xxxxx",
		"http://h/list?a=1&appid=9f8e7d6c5b4a&b=open":      "http://h/list?a=1&appid=xxxxx&b=open",
		"http://h/list?k=top-secret":                       "http://h/list?k=xxxxx",
		"http://h/list?k=CANARY":                           "http://h/list?k=xxxxx",
		"http://h/list?9f8e7d6c5b4a":                       "http://h/list?xxxxx",
		"http://CANARY:X@h/":                               "http://xxxxx:xxxxx@h/",
		"http://9f8e7d6c5b4a:${X}@h/":                      "http://xxxxx:${X}@h/",
		"https://h/services/T024BE7LD/B0/qWx7Zk2PpL0aa":    "https://h/services/xxxxx/B0/xxxxx",
		"https://h/hooks/catch/12/abcdef1/":                "https://h/hooks/catch/12/xxxxx/",
		"https://hooks.h/CANARY":                           "https://hooks.h/xxxxx",
		"https://h/in/zqwhfkalsmdnvbcxpoiuytre":            "https://h/in/xxxxx",
		"https://h/bot123456:AAHdqTcvCH1vGWJx/sendMessage": "https://h/xxxxx/sendMessage",
		"https://h/0b5e7c1a-52f4-4b7e-9c55-1f2d3e4a5b6c":   "https://h/xxxxx",
	} {
		actual := RedactURL(url)
		if actual != expected || RedactURL(actual) != actual {
			t.Errorf("RedactURL(%q) = %q, then %q; expected %q", url, actual, RedactURL(actual), expected)
		}
	}
}

func TestRedactionKeepsOrdinaryAddresses(t *testing.T) {
	for _, url := range []string{
		"https://h:8443/services/data/v59.0/sobjects/Account", "https://h/v1beta1/purchase-orders/export2024.json",
		"https://h/v2?format=json&api-version=2024-01-01-preview&sort=-created_at&fields=id,firstName&limit=100",
		"https://h/t?status=awaiting_customer_response&since=2027-01-05T09:00:00Z&lang=en-US",
		"https://ann:${PASSWORD}@h/hooks/${KEY}?code=${CODE}", "https://h/webhooks/deliveries", "https://h/MyOrders",
		"postgres://ann@db/app_8f3a9c2d?sslmode=verify-full", "file:exports/8f3a9c2d.csv",
	} {
		if actual := RedactURL(url); actual != url {
			t.Errorf("RedactURL(%q) = %q", url, actual)
		}
	}
	for _, path := range []string{
		"/People('{id}')/SalesOrderLines?$filter=Status eq 'ACTIVE' and ModifiedOn ge 2027-01-05T09:00:00.000Z",
		"/query?q=SELECT%20Id,AccountId%20FROM%20Contact&code=US", "/crm.contact.list?select=address1,B2B,UserID",
	} {
		if actual := RedactPath(path); actual != path {
			t.Errorf("RedactPath(%q) = %q", path, actual)
		}
	}
}
