variable "queues" {
  type    = map(string)
  default = { mail = "small" }
}

resource "terraform_data" "queue" {
  for_each = toset(["other"])
}
