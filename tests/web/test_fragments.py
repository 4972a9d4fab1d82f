def test_a_remembered_row_follows_its_issue_and_its_reader(org, admin):
    reader, address = org.add("reader", "reader"), f"/{org.name}/issues"
    admin.post("/projects/DX/issues", title="First <title>")
    assert "First &lt;title&gt;" in admin.http.get(address).text
    assert "ticked.DX-1" in admin.http.get(address).text
    assert "ticked.DX-1" not in reader.http.get(address).text

    admin.request("PATCH", "/issues/DX-1", title="Second title").raise_for_status()
    assert "Second title" in reader.http.get(address).text
    admin.request("PATCH", "/issues/DX-1", confidential=True).raise_for_status()
    assert "Second title" not in reader.http.get(address).text
