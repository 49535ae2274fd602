locals {
  queues = { mail = 60, jobs = 900 }
  rules  = [{ name = "web", port = 443 }, { name = "ssh", port = 22 }]
}

resource "terraform_data" "queue" {
  for_each = local.queues
  input    = each.value
}

resource "terraform_data" "rule" {
  for_each = { for r in local.rules : "${r.name}-${md5(r.port)}" => r }
  input    = each.value.port
}

output "queue_ids" {
  value = { for name, _ in local.queues : name => terraform_data.queue[name].id }
}
