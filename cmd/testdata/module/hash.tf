locals {
  rules = [{ name = "web", label = "a", port = 80 }, { name = "ssh", label = "b", port = 22 }]
}

resource "terraform_data" "rule" {
  for_each = { for rule in local.rules : md5(jsonencode(rule)) => rule }
  input    = each.value.port
}
