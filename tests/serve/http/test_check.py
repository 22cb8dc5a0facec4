def test_a_report_has_status_200_whatever_its_verdict(policy, serve):
    server = serve()
    answers = [server.check("Blue Heron is late.", to=to) for to in ("ana@firm.example", "bo@acme.example")]
    assert [(it.status_code, it.json()["verdict"]) for it in answers] == [(200, "pass"), (200, "block")]
    assert "the billing migration" in answers[1].json()["feedback"]
    assert server.client.get("/healthz").json() == {"status": "ok"}
    assert server.stop() == 0
