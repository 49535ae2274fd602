variable "queues" {
  type    = map(string)
  default = { mail = "small" }
}

resource "terraform_data" "queue" {
  for_each = var.queues
}

output "ids" {
  value = { for k, v in var.queues : k => terraform_data.queue[k].id }
}
