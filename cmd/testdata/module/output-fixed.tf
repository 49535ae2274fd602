output "ids" {
  value = { for k, queue in terraform_data.queue : k => queue.id }
}
