variable "queues" {
  type    = map(string)
  default = { mail = "small" }
}

resource "terraform_data" "queue" {
  for_each = var.queues
}

output "ids" {
  value = { for k, queue in terraform_data.queue : k => queue.id }
}
