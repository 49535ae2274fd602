variable "names" {
  type = list(string)
}

resource "terraform_data" "user" {
  for_each = { for i, name in var.names : i => name }
  input    = each.value
}
