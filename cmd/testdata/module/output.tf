output "ids" {
  value = { for k, v in var.queues : k => terraform_data.queue[k].id }
}
